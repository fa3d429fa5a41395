package acceptance_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paddock/paddock/environment"
	"github.com/paddock/paddock/internal/dev/baseline"
	"github.com/paddock/paddock/internal/dev/testkit"
	"github.com/paddock/paddock/mocks"
)

var publicPackages = []string{"cluster", "environment", "hub", "mocks", "network", "settings", "tagging", "validation"}

func typeList(fields *ast.FieldList) string {
	var list []string
	for i := 0; fields != nil && i < len(fields.List); i++ {
		list = append(list, slices.Repeat([]string{types.ExprString(fields.List[i].Type)}, max(1, len(fields.List[i].Names)))...)
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// exported lists a file's exported names with their types, and a constant with its value.
func exported(file *ast.File) (lines []string) {
	add := func(name, rest string) {
		if !slices.ContainsFunc(strings.Split(name, "."), func(part string) bool { return !ast.IsExported(part) }) {
			lines = append(lines, strings.TrimSpace(file.Name.Name+"."+name+" "+rest))
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			name := node.Name.Name
			if node.Recv != nil {
				name = strings.Trim(typeList(node.Recv), "(*)") + "." + name
			}
			add(name, "func"+typeList(node.Type.Params)+" "+typeList(node.Type.Results))
		case *ast.ValueSpec:
			for i := range min(len(node.Names), len(node.Values)) {
				add(node.Names[i].Name, "= "+types.ExprString(node.Values[i]))
			}
		case *ast.TypeSpec:
			structure, ok := node.Type.(*ast.StructType)
			if !ok {
				add(node.Name.Name, types.ExprString(node.Type))
				break
			}
			add(node.Name.Name, "struct")
			for _, field := range structure.Fields.List {
				if field.Names == nil {
					add(node.Name.Name, "embeds "+types.ExprString(field.Type))
				}
				for _, name := range field.Names {
					add(node.Name.Name+"."+name.Name, types.ExprString(field.Type))
				}
			}
		default:
			return true
		}
		return false
	})
	return lines
}

func TestBaselineOfTheGoAPI(t *testing.T) {
	var lines []string
	for _, name := range publicPackages {
		paths, err := filepath.Glob(testkit.Root(name, "*.go"))
		require.NoError(t, err)
		for _, path := range where(some(t, paths), func(path string) bool { return !strings.HasSuffix(path, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			require.NoError(t, err)
			lines = append(lines, exported(file)...)
		}
	}
	baseline.Keep(t, "api.txt", lines)
}

func configKeys(path string, of reflect.Type) (lines []string) {
	switch of.Kind() {
	case reflect.Pointer:
		return configKeys(path, of.Elem())
	case reflect.Slice:
		return configKeys(path+"[]", of.Elem())
	case reflect.Map:
		return configKeys(path+".*", of.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(of) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
				lines = append(lines, configKeys(path+"."+key, field.Type)...)
			}
		}
	}
	if lines == nil {
		return []string{path[1:] + " " + of.Kind().String()}
	}
	return lines
}

func TestBaselineOfTheConfigKeys(t *testing.T) {
	baseline.Keep(t, "config.txt", configKeys("", reflect.TypeFor[environment.Args]()))
}

func TestBaselineOfTheCommands(t *testing.T) {
	var lines []string
	_, listing, _ := strings.Cut(paddock("--help").stdout, "Available Commands:")
	for _, command := range regexp.MustCompile(`(?m)^  ([a-z-]+)  +[A-Z]`).FindAllStringSubmatch(listing, -1) {
		for _, flag := range regexp.MustCompile(`(?m)^  (-\w, |    )(--[a-z-]+)`).FindAllStringSubmatch(paddock("help", command[1]).stdout, -1) {
			lines = append(lines, command[1]+" "+flag[2])
		}
	}
	baseline.Keep(t, "commands.txt", lines)
}

func outputPaths(path string, value mocks.Value) []string {
	lines := []string{path}
	for _, key := range value.Keys() {
		lines = append(lines, outputPaths(path+"."+key, value.Get(key))...)
	}
	for _, entry := range value.List() {
		lines = append(lines, outputPaths(path+"[]", entry)...)
	}
	return lines
}

// examples returns each stack of the examples that a stack file alone describes.
func examples(t *testing.T) map[string]stack { return examplesIn(t, testkit.Root("examples")) }

func examplesIn(t *testing.T, folder string) map[string]stack {
	paths, err := filepath.Glob(filepath.Join(folder, "*", "Pulumi.*.yaml"))
	require.NoError(t, err)
	stacks := map[string]stack{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		s := stack{name: strings.Split(filepath.Base(path), ".")[1], text: string(text)}
		if _, err := os.Stat(filepath.Join(filepath.Dir(path), "account.json")); err == nil {
			s.Account = filepath.Join(filepath.Dir(path), "account.json")
		}
		if strings.Contains(s.text, "from:") && strings.Contains(s.text, "network:") {
			// The first release had no PrivateLink, so this needs the hub beside it.
			hub, err := s.Plan(filepath.Join(filepath.Dir(path), "Pulumi.hub.yaml"))
			require.NoError(t, err)
			s.Ref = write(t, "ref.json", hub.Outputs.String())
		} else if strings.Contains(s.text, "from:") {
			// What a released hub stack exported. It is never renewed, since users' stacks keep it.
			s.Ref = baseline.Path("ref-v1.json")
		}
		if strings.Contains(s.text, "paddock:environment") {
			stacks[filepath.Base(filepath.Dir(path))+"."+s.name] = s
		}
	}
	require.NotEmpty(t, stacks)
	return stacks
}

func TestBaselineOfEveryExample(t *testing.T) {
	var outputs []string
	for name, s := range examples(t) {
		plan := s.plan(t)
		baseline.KeepResources(t, name, plan.Plan)
		outputs = append(outputs, outputPaths(name+": ", plan.Outputs)[1:]...)
	}
	baseline.Keep(t, "outputs.txt", outputs)
}

func TestTheFirstReleasesExamplesKeepTheirDataAndNodes(t *testing.T) {
	for name, s := range examplesIn(t, baseline.Path("examples-v1")) {
		t.Run(name, func(t *testing.T) {
			baseline.KeepReleaseResources(t, name, s.plan(t, baseline.ReleaseState(t, name)).Plan)
		})
	}
}

func TestExamplePlans(t *testing.T) {
	for name, s := range examples(t) {
		project, _, _ := strings.Cut(name, ".")
		result := s.command(t)
		require.Zero(t, result.status, result.stderr)
		testkit.Current(t, filepath.Join("examples", project, s.name+".plan.txt"), result.stdout)
	}
}

func TestABreakIsNoticedAndAHarmlessChangeIsNot(t *testing.T) {
	smallest := examples(t)["smallest.dev"]
	resources := func(s stack) []string { return slices.Sorted(slices.Values(baseline.Resources(s.plan(t).Plan))) }
	promised := strings.Join(resources(smallest), "\n")

	moved := baseline.Broken(promised, resources(smallest.edit(t, func(e object) { at(e, "network")["cidr"] = "10.1.0.0/16" })))
	assert.Contains(t, strings.Join(moved, ""), "aws:ec2/vpc:Vpc::")
	assert.Empty(t, baseline.Broken(promised, resources(smallest.edit(t, func(e object) { at(e, "clusters", "more")["version"] = rke2 }))))
}
