package config

import (
	"slices"

	"github.com/goccy/go-yaml/ast"
)

// A corrector rewrites the parts of a parsed file that the YAML library would silently misread.
type corrector struct{}

// A fraction holds a decimal number in a type that the library converts to text or a float, but never truncates to an
// integer.
type fraction string

func (c corrector) Visit(node ast.Node) ast.Visitor {
	switch node := node.(type) {
	case *ast.AnchorNode:
		node.Value = asWritten(node.Value)
	case *ast.SequenceNode:
		for i, item := range node.Values {
			node.Values[i] = asWritten(item)
		}
	case *ast.MappingValueNode:
		switch node.Key.(type) {
		case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode: // a provider's event types may be 00 and 0
			node.Key = ast.String(node.Key.GetToken())
		}
		node.Value = asWritten(node.Value)
	case *ast.MappingNode:
		// In the library the later value of a key wins, but in YAML a mapping's own keys override merged ones. So move
		// the merge key to the front.
		if at := slices.IndexFunc(node.Values, merges); at > 0 {
			node.Values[0], node.Values[at] = node.Values[at], node.Values[0]
		}
	}
	return c
}

func merges(pair *ast.MappingValueNode) bool { return pair.Key.IsMergeKey() }

// asWritten leaves a number as text until its key's type is known. Otherwise the labels 007 and 1.10 would
// be "7" and "1.1", 010 partitions would be 8, and a rate_limit of 0.5 would be none.
func asWritten(node ast.Node) ast.Node {
	switch number := node.(type) {
	case *ast.IntegerNode:
		if _, negative := number.Value.(int64); negative { // the library cannot read one from text
			return node
		}
		return ast.String(number.Token)
	case *ast.FloatNode:
		return &ast.IntegerNode{BaseNode: number.BaseNode, Token: number.Token, Value: fraction(number.Token.Value)}
	default:
		return node
	}
}
