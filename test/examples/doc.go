// Package examples runs the example shops against `tillwire dev`. Its tests need Python and Node, and the tag "integration".
package examples
