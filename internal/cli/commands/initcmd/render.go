package initcmd

import (
	"embed"
	"strconv"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
)

//go:embed *.yaml.tmpl
var templateFiles embed.FS

// file is one file of a project.
type file struct{ name, text string }

func (c *choices) files() []file {
	return []file{{"Pulumi.yaml", c.render("project.yaml.tmpl")}, {c.StackFile(), c.render("stack.yaml.tmpl")}}
}

// render panics only for a mistake in a template, whatever the choices are.
func (c *choices) render(name string) string {
	var text strings.Builder
	parsed := template.Must(template.New(name).Funcs(template.FuncMap{"text": yamlText}).ParseFS(templateFiles, name))
	if err := parsed.Execute(&text, c); err != nil {
		panic(err)
	}
	return text.String()
}

// yamlText returns a string as a YAML scalar on one line. It has quotes only if YAML would otherwise read something else.
func yamlText(text string) string {
	if plain, err := yaml.Marshal(text); err == nil && string(plain) == text+"\n" && text != "<<" {
		return text
	}
	// Every escape of Go is also one of YAML.
	return strconv.Quote(text)
}
