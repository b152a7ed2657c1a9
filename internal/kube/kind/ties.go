package kind

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// BrokenTies lists the ways in which fields of an object that go together do not
// agree, so that the API server would refuse it or it would not work. Each is a
// sentence that names fields. With an old object it judges an update.
//
// A custom resource's own validation counts. So do the rules for a Pod's spec,
// and for a minimum and a maximum, wherever an object has those.
func (k *Kind) BrokenTies(ctx context.Context, object, old map[string]any) []string {
	var broken []string
	for _, err := range k.Validate(ctx, object, old) {
		broken = append(broken, fmt.Sprintf("%s: %s", err.Field, cmp.Or(err.Detail, err.Type.String())))
	}
	name := k.GroupVersionKind().GroupKind().String()
	if rule := objectTies[name]; rule != nil {
		broken = append(broken, rule(object)...)
	}
	walkMaps(field.Keys("spec"), object["spec"], func(path field.Path, fields map[string]any) {
		for _, rule := range mapTies(name, path, fields) {
			broken = append(broken, fmt.Sprintf("%s: %s", path, rule))
		}
	})
	return broken
}

// walkMaps gives the items of a list that has no key the path of that list.
func walkMaps(path field.Path, value any, visit func(field.Path, map[string]any)) {
	if fields, ok := value.(map[string]any); ok {
		visit(path, fields)
	}
	keyless := itemsOf(value)
	for step, inner := range field.Parts(path, value) {
		keyless = nil
		walkMaps(append(slices.Clip(path), step), inner, visit)
	}
	for _, item := range keyless {
		walkMaps(path, item, visit)
	}
}

var handlers = []string{"exec", "httpGet", "tcpSocket", "grpc", "sleep"}

// exactlyOne has the fields of which a map takes one, by the map's name.
var exactlyOne = map[string][]string{
	"livenessProbe": handlers, "readinessProbe": handlers, "startupProbe": handlers, "postStart": handlers, "preStop": handlers,
	"valueFrom": {"fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"},
}

// atMostOne is exactlyOne where a map may also have none.
var atMostOne = map[string][]string{
	"env":            {"value", "valueFrom"},
	"volumeMounts":   {"subPath", "subPathExpr"},
	"backend":        {"service", "resource"},
	"defaultBackend": {"service", "resource"},
	"port":           {"name", "number"},
}

// mapTies checks one map somewhere in an object's spec.
func mapTies(kindName string, path field.Path, fields map[string]any) (broken []string) {
	names := path.Names()
	name := names[len(names)-1]
	check := func(isBroken bool, rule string) {
		if isBroken {
			broken = append(broken, rule)
		}
	}
	inPod := slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(strings.ToLower(name), "containers") })
	if choices := exactlyOne[name]; choices != nil && inPod {
		check(count(fields, choices) != 1, "it needs exactly one of "+strings.Join(choices, ", "))
	}
	if choices := atMostOne[name]; inPod || kindName == "Ingress.networking.k8s.io" {
		check(count(fields, choices) > 1, "it may have only one of "+strings.Join(choices, ", "))
	}
	for _, low := range slices.Sorted(maps.Keys(fields)) {
		if rest, isMinimum := strings.CutPrefix(low, "min"); isMinimum {
			check(exceeds(fields[low], fields["max"+rest]), low+" is more than max"+rest)
		}
	}
	if rule := namedTies[name]; rule != nil {
		rule(fields, check)
	}
	if rule := specTies[kindName]; rule != nil && len(path) == 1 {
		rule(fields, check)
	}
	if fields["containers"] != nil {
		podTies(fields, check)
	}
	if fields["template"] != nil {
		workloadTies(fields, check)
	}
	return broken
}

func count(fields map[string]any, names []string) (present int) {
	for _, name := range names {
		if fields[name] != nil && fields[name] != "" {
			present++
		}
	}
	return present
}

func exceeds(a, b any) bool {
	order, ok := CompareQuantities(a, b)
	return ok && order > 0
}

// objectTies are the rules of the kinds that have no spec.
var objectTies = map[string]func(object map[string]any) []string{
	"Secret": func(secret map[string]any) []string {
		return slices.Concat(secretTypeTies(secret), keyPairTies(secret))
	},
	"ConfigMap": func(object map[string]any) (broken []string) {
		for step := range field.Parts(field.Keys("data"), object["data"]) {
			if field.In(object["binaryData"], field.Path{step}) != nil {
				broken = append(broken, fmt.Sprintf("%q is in both data and binaryData", step.Key))
			}
		}
		return broken
	},
}

// keysOfType are the keys that a Secret of each type must have.
var keysOfType = map[string][]string{
	"kubernetes.io/tls":              {"tls.crt", "tls.key"},
	"kubernetes.io/ssh-auth":         {"ssh-privatekey"},
	"kubernetes.io/dockerconfigjson": {".dockerconfigjson"},
}

func secretTypeTies(secret map[string]any) (broken []string) {
	name, _ := secret["type"].(string)
	for _, key := range keysOfType[name] {
		if field.In(secret, field.Keys("data", key)) == nil {
			broken = append(broken, fmt.Sprintf("the type %s needs the key %q", name, key))
		}
	}
	return broken
}

// keyPairTies finds each private key that belongs to none of a Secret's certificates, if it has any.
func keyPairTies(secret map[string]any) (broken []string) {
	var certificates [][]byte
	keys := map[string][]byte{}
	for step, value := range field.Parts(field.Keys("data"), secret["data"]) {
		encoded, _ := value.(string)
		content, _ := base64.StdEncoding.DecodeString(encoded) // What is no base64 is no PEM either.
		if bytes.Contains(content, []byte("BEGIN CERTIFICATE-")) {
			certificates = append(certificates, content)
		}
		if bytes.Contains(content, []byte("PRIVATE KEY-")) {
			keys[step.Key] = content
		}
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		fits := slices.ContainsFunc(certificates, func(certificate []byte) bool {
			_, err := tls.X509KeyPair(certificate, keys[name])
			return err == nil
		})
		if len(certificates) > 0 && !fits {
			broken = append(broken, fmt.Sprintf("the key in %q does not belong to the certificate", name))
		}
	}
	return broken
}
