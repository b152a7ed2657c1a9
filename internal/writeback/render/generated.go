package render

import "regexp"

// hashSuffix is what Kustomize adds to a generated name. It changes with the content.
var hashSuffix = regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`)

// WithoutHash returns a name without the hash that Kustomize may have added.
func WithoutHash(name string) string { return hashSuffix.ReplaceAllString(name, "") }

// StableName returns a name of the object in the form that outlasts a change of its content.
func (o Object) StableName(name string) string {
	if o.Generated {
		return WithoutHash(name)
	}
	return name
}
