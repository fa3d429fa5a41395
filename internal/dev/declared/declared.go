// Package declared finds the resource types that the library can declare, for tests of the tables that must know them all.
package declared

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/internal/dev/testkit"
)

const pulumiSDK = "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// typeToken matches a resource's token. A lookup's token ends in a lower-case name.
var typeToken = regexp.MustCompile(`^([\w-]+:[\w/.-]+:[A-Z]\w*|pulumi:providers:[\w-]+)$`)

// goPackage is a package as `go list -json` prints it.
type goPackage struct {
	ImportPath, Name, Dir string
	GoFiles, Imports      []string
	Module                struct{ Main bool }
}

// sourceScanner finds resource types in the library's source. Unlike a plan, it also sees those behind an option.
type sourceScanner struct {
	t        *testing.T
	files    *token.FileSet
	packages map[string]goPackage
	// constructors maps an SDK's import path and a function's name to the resource type that the function declares.
	constructors map[string]map[string]string
}

// Types returns every resource type that the library can declare, each with one place that does so.
// Paddock's components are left out, since they only group other resources.
func Types(t *testing.T) map[string]string {
	s := sourceScanner{t: t, files: token.NewFileSet(), packages: libraryAndDependencies(t), constructors: map[string]map[string]string{}}
	found := map[string]string{}
	for _, pkg := range s.packages {
		if !pkg.Module.Main {
			continue
		}
		for _, file := range s.parse(pkg) {
			imports := s.importsOf(file)
			for node := range ast.Preorder(file) {
				if resourceType := s.typeDeclaredBy(node, imports); resourceType != "" && !strings.HasPrefix(resourceType, "paddock:") {
					found[resourceType] = strings.TrimPrefix(s.files.Position(node.Pos()).String(), testkit.Root()+string(filepath.Separator))
				}
			}
		}
	}
	return found
}

// libraryAndDependencies starts from package environment, which composes all other components.
func libraryAndDependencies(t *testing.T) map[string]goPackage {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-json=ImportPath,Name,Dir,GoFiles,Imports,Module", "./environment")
	list.Dir = testkit.Root()
	output, err := list.Output()
	require.NoError(t, err)
	packages := map[string]goPackage{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var pkg goPackage
		require.NoError(t, decoder.Decode(&pkg))
		packages[pkg.ImportPath] = pkg
	}
	return packages
}

func (s sourceScanner) parse(pkg goPackage) (files []*ast.File) {
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(s.files, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
		require.NoError(s.t, err)
		files = append(files, file)
	}
	return files
}

// importsOf returns a file's imports by the names that the file uses for them.
func (s sourceScanner) importsOf(file *ast.File) map[string]goPackage {
	imports := map[string]goPackage{}
	for _, spec := range file.Imports {
		pkg := s.packages[stringLiteral(spec.Path)]
		name := pkg.Name
		if spec.Name != nil {
			name = spec.Name.Name
		}
		imports[name] = pkg
	}
	return imports
}

// typeDeclaredBy recognizes an SDK's constructor, such as ec2.NewVpc, and a literal token, as in the rancher2 binding.
// It returns "" for any other node.
func (s sourceScanner) typeDeclaredBy(node ast.Node, imports map[string]goPackage) string {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		if name, ok := selector.X.(*ast.Ident); ok {
			return s.constructorsOf(imports[name.Name])[selector.Sel.Name]
		}
	}
	return typeToken.FindString(stringLiteral(node))
}

// constructorsOf returns nil unless the package is Pulumi's SDK or a provider's.
func (s sourceScanner) constructorsOf(pkg goPackage) map[string]string {
	if pkg.Module.Main || pkg.ImportPath != pulumiSDK && !slices.Contains(pkg.Imports, pulumiSDK) {
		return nil
	}
	if s.constructors[pkg.ImportPath] == nil {
		constructors := map[string]string{}
		for _, file := range s.parse(pkg) {
			for _, declaration := range file.Decls {
				if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil && strings.HasPrefix(function.Name.Name, "New") {
					constructors[function.Name.Name] = typeRegisteredBy(function)
				}
			}
		}
		s.constructors[pkg.ImportPath] = constructors
	}
	return s.constructors[pkg.ImportPath]
}

// typeRegisteredBy returns the token that a function passes to ctx.RegisterResource or its like, or "".
func typeRegisteredBy(function *ast.FuncDecl) string {
	for node := range ast.Preorder(function) {
		call, ok := node.(*ast.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		method, ok := call.Fun.(*ast.SelectorExpr)
		if ok && strings.HasSuffix(method.Sel.Name, "Resource") && typeToken.MatchString(stringLiteral(call.Args[0])) {
			return stringLiteral(call.Args[0])
		}
	}
	return ""
}

func stringLiteral(node ast.Node) string {
	literal, ok := node.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return ""
	}
	value, _ := strconv.Unquote(literal.Value) // The parser has checked the quotes.
	return value
}
