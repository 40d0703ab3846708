// Package schema holds the published descriptions of Tillwire's formats. The JSON Schemas are written by
// hand, and the end-to-end tests hold real output to them. The OpenAPI file is made from the routes.
package schema

//go:generate go test -run TestOpenAPI_FileIsCurrent . -update
