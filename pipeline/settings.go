package pipeline

import (
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"
)

// Setting describes one key of a stage's "with".
type Setting struct {
	Name, Doc string
	Default   any

	field reflect.Value
}

// Settings lists the stage's settings, with their defaults.
func (s Stage) Settings() []Setting {
	defaults, _ := s.bind()
	return settingsOf(defaults)
}

func settingsOf(pointer any) []Setting {
	var list []Setting
	for field, value := range reflect.ValueOf(pointer).Elem().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			list = append(list, Setting{Name: name, Doc: field.Tag.Get("doc"), Default: value.Interface(), field: value})
		}
	}
	return list
}

// settings decodes a stage's "with" over its defaults, and returns the action bound to them.
func (l *loader) settings(stage Stage, name, with *yaml.Node) Action {
	pointer, action := stage.bind()
	before, at := len(l.problems), name
	if with != nil {
		at = with
		list, names := settingsOf(pointer), []string{}
		for _, setting := range list {
			names = append(names, setting.Name)
		}
		values := l.mapping(with, "the settings of "+stage.Name, names)
		for _, setting := range list {
			if node := values[setting.Name]; node != nil && node.Decode(setting.field.Addr().Interface()) != nil {
				l.report(node, "%s must be %s", setting.Name, describeKind(setting.field.Kind()))
			}
		}
	}
	if checked, ok := pointer.(interface{ Validate() error }); ok && len(l.problems) == before {
		if err := checked.Validate(); err != nil {
			l.report(at, "%s: %v", stage.Name, err)
		}
	}
	return action
}

func describeKind(kind reflect.Kind) string {
	switch kind {
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Slice:
		return "a list, such as [a, b]"
	case reflect.String:
		return "text"
	default:
		return "of the kind " + kind.String()
	}
}
