package main

import (
	"maps"
)

// schema is a piece of JSON Schema.
type schema = map[string]any

var (
	text     = schema{"type": "string"}
	texts    = schema{"type": "array", "items": text}
	port     = schema{"minimum": 1024, "maximum": 65535}
	count    = schema{"minimum": 0}
	duration = schema{"pattern": `^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`}
	labels   = schema{"additionalProperties": text}

	quantities        = schema{"type": "object", "additionalProperties": schema{"type": []string{"string", "number"}}}
	containerRequests = closed(schema{"requests": quantities, "limits": quantities})
	tolerations       = schema{"items": closed(schema{
		"key": text, "operator": text, "value": text, "effect": text, "tolerationSeconds": schema{"type": "integer"},
	})}
)

// constraints say of a value what its default cannot. A list holds strings
// unless it says otherwise here, and a map that is named here has no fixed keys
// but those given.
var constraints = func() map[string]schema {
	all := map[string]schema{
		"image.repository":           {"pattern": `^[^\s@]*[^\s@/]$`},
		"image.pullPolicy":           oneOf("Always", "IfNotPresent", "Never"),
		"exemptions":                 {"items": closed(schema{"users": texts, "groups": texts, "kinds": texts, "fields": texts})},
		"sensitiveFields":            {"items": closed(schema{"kinds": texts, "fields": texts}, "fields")},
		"callers.networkPolicy.from": {"items": schema{"type": "object"}},
		"guardedResources":           {"items": closed(schema{"apiGroups": texts, "resources": texts}, "apiGroups", "resources")},
		"emergency.duration":         duration,
		"emergency.maxDuration":      duration,
		"debts.maxDeferral":          duration,
		"argocd.guardApplications":   oneOf("", "warn", "enforce"),
		"hooks.namespace":            {"minLength": 1},
		"hooks.argocd.url":           {"pattern": `^(https?://[^@]+)?$`},
		"hooks.argocd.ca":            {"not": schema{"pattern": "PRIVATE KEY"}},
		// The group of a CRD has a dot. The core group and the wildcard, which cover Secrets, have none.
		"hooks.apiGroups":      {"items": schema{"type": "string", "pattern": `^[a-z0-9-]+(\.[a-z0-9-]+)+$`}},
		"guard.port":           {"anyOf": []schema{{"const": 0}, port}},
		"guard.healthPort":     port,
		"guard.metricsPort":    port,
		"debts.deadline":       duration,
		"debts.retention":      duration,
		"argocd.url":           {"pattern": `^(https?://\S+)?$`},
		"notifications.format": oneOf("json", "slack"),
		"writeBack.repositories": {"items": closed(schema{
			"url": text, "forge": text, "apiURL": text, "secret": text,
			"author": text, "branchPrefix": text, "reviewers": texts, "labels": texts,
		}, "url", "secret")},
		"writeBack.chartRepositories": {"items": closed(schema{"url": text, "secret": text, "plainHTTP": schema{"type": "boolean"}}, "url")},
		"webhook.port":                port,
		"webhook.healthPort":          port,
		"webhook.metricsPort":         port,
		"guard.mode":                  oneOf("enforce", "warn"),
		"guard.timeoutSeconds":        {"minimum": 3, "maximum": 30},
		"monitoring.labels":           labels,
	}
	for _, component := range []string{"webhook", "controller", "guard"} {
		maps.Copy(all, map[string]schema{
			component + ".replicas": count, component + ".resources": containerRequests,
			component + ".nodeSelector": labels, component + ".tolerations": tolerations,
			component + ".env":       {"items": schema{"type": "object", "required": []string{"name"}}},
			component + ".podLabels": labels, component + ".podAnnotations": labels,
		})
	}
	return all
}()

func oneOf(choices ...string) schema { return schema{"enum": choices} }

func closed(properties schema, required ...string) schema {
	object := schema{"type": "object", "additionalProperties": false, "properties": properties}
	if required != nil {
		object["required"] = required
	}
	return object
}
