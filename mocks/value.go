package mocks

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Value is an input, an output or a part of one. Asking for what is not there gives a zero value.
//
// Its accessors see through secrets, so that tests can check them. Printed or as JSON, a secret is "[secret]", and a
// value that a preview does not know is "[unknown]".
type Value struct {
	// tree holds what encoding/json decodes into an interface, and secret and unknown.
	tree any
}

type (
	object  = map[string]any
	secret  struct{ tree any }
	unknown struct{}
)

const secretText = "[secret]"

func (secret) MarshalJSON() ([]byte, error)  { return json.Marshal(secretText) }
func (unknown) MarshalJSON() ([]byte, error) { return json.Marshal("[unknown]") }

// ValueOf returns a Go value as JSON would carry it. The string "[secret]" stands for a secret, as it does in
// `pulumi stack output --json`.
func ValueOf(data any) (Value, error) {
	var value Value
	document, err := json.Marshal(data)
	if err != nil {
		return value, err
	}
	return value, json.Unmarshal(document, &value)
}

// Get returns the value that the keys of nested objects lead to.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		fields, _ := v.bare().(object)
		v = v.part(fields[key])
	}
	return v
}

// IsSet reports whether there is a value.
func (v Value) IsSet() bool { return v.bare() != nil }

// IsSecret reports whether the value is a secret or a part of one.
func (v Value) IsSecret() bool {
	_, is := v.tree.(secret)
	return is
}

// IsUnknown reports whether a preview does not know the value.
func (v Value) IsUnknown() bool { return v.bare() == unknown{} }

// Text returns a string.
func (v Value) Text() string {
	text, _ := v.bare().(string)
	return text
}

// Int returns a number.
func (v Value) Int() int {
	number, _ := v.bare().(float64)
	return int(number)
}

// Bool returns a boolean.
func (v Value) Bool() bool { return v.bare() == true }

// List returns the entries of a list.
func (v Value) List() []Value {
	entries, _ := v.bare().([]any)
	return each(entries, v.part)
}

// Texts returns a list of strings.
func (v Value) Texts() []string { return each(v.List(), Value.Text) }

// Keys returns the keys of an object, in order.
func (v Value) Keys() []string {
	fields, _ := v.bare().(object)
	return slices.Sorted(maps.Keys(fields))
}

// TextMap returns an object of strings, such as tags.
func (v Value) TextMap() map[string]string {
	texts := map[string]string{}
	for _, key := range v.Keys() {
		texts[key] = v.Get(key).Text()
	}
	return texts
}

// String returns the value as JSON.
func (v Value) String() string {
	document, err := v.MarshalJSON()
	if err != nil {
		return fmt.Sprintf("[%v]", err)
	}
	return string(document)
}

// GoString keeps %#v from showing a secret.
func (v Value) GoString() string { return v.String() }

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.tree) }

// UnmarshalJSON implements json.Unmarshaler, by the rule of [ValueOf].
func (v *Value) UnmarshalJSON(document []byte) error {
	if err := json.Unmarshal(document, &v.tree); err != nil {
		return err
	}
	v.tree = markSecrets(v.tree)
	return nil
}

func (v Value) bare() any {
	if hidden, is := v.tree.(secret); is {
		return Value(hidden).bare()
	}
	return v.tree
}

// fields returns the object that a user's function answered with, which was given to the named option.
func (v Value) fields(option string) (object, error) {
	fields, is := v.bare().(object)
	if !is {
		return nil, fmt.Errorf("the answer of %s is %s; give an object, such as mocks.ValueOf of a map", option, v)
	}
	return fields, nil
}

func (v Value) part(tree any) Value {
	if v.IsSecret() && tree != nil {
		return Value{secret{tree}}
	}
	return Value{tree}
}

func markSecrets(tree any) any {
	switch tree := tree.(type) {
	case object:
		return eachValue(tree, markSecrets)
	case []any:
		return each(tree, markSecrets)
	case string:
		if tree == secretText {
			return secret{tree}
		}
	}
	return tree
}

// Equal reports whether two values are the same, in what is secret too.
func (v Value) Equal(other Value) bool { return reflect.DeepEqual(v.tree, other.tree) }
