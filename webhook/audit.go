package webhook

import (
	"fmt"
	"maps"
	"strings"

	"go.uber.org/zap"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/webhook/internal/decide"
)

// auditSchema names the format in docs/reference/audit-line.md. Within a version, fields are only added.
const auditSchema = "glassgate.dev/audit/v1"

const pathsShown = 10

// audit writes the call's audit line, and returns the same facts as annotations
// for the API server's audit log, which has the user and the object already.
func (c *call) audit(decision decision) map[string]string {
	facts := map[string]string{
		"schema": auditSchema, "decision": string(decision), "mode": string(c.mode), "request": string(c.request.UID),
		"operation": string(c.write.Operation), "subresource": c.write.Subresource, "paths": listPaths(pathsOf(c.fields)),
		"error": c.trouble(),
	}
	line := []zap.Field{zap.Reflect("person", c.write.Person), zap.Reflect("object", c.write.Object)}
	if decision == inEmergency || decision == failedOpen {
		facts["emergency"], facts["reason"], facts["record"] = c.verdict.Under.Name, c.verdict.Under.Spec.Reason, recordStored
		if c.unstored != nil {
			facts["record"] = recordQueued
		}
		if c.change != nil {
			facts["change"] = c.change.Name
			line = append(line, zap.Reflect("spec", c.change.Spec))
		}
	}
	maps.DeleteFunc(facts, func(_, value string) bool { return value == "" })
	for _, key := range auditKeys {
		if value, set := facts[key]; set {
			line = append(line, zap.String(key, value))
		}
	}
	level := zap.InfoLevel
	if facts["error"] != "" {
		level = zap.WarnLevel
	}
	c.log.Log(level, "audit", line...)
	return facts
}

var auditKeys = []string{"schema", "decision", "mode", "request", "operation", "subresource", "paths", "emergency", "reason", "change", "record", "error"}

// dropped is told of a record that will never be stored. Its audit line has all of it.
func (w *webhook) dropped(record client.Object, why error) {
	records.WithLabelValues(recordDropped).Inc()
	w.log.Error("gave up storing a record", zap.String("name", record.GetName()), zap.Error(why))
}

func pathsOf(fields []v1alpha1.FieldChange) []string {
	paths := make([]string, len(fields))
	for i, field := range fields {
		paths[i] = field.Path
	}
	return paths
}

func listPaths(paths []string) string {
	list := text.Shorten(strings.Join(paths[:min(len(paths), pathsShown)], ", "), 500)
	if len(paths) > pathsShown {
		list += fmt.Sprintf(" and %d more", len(paths)-pathsShown)
	}
	return list
}

// summary says what a write does, without its values.
func summary(write *decide.Write, fields []v1alpha1.FieldChange) string {
	text := strings.ToLower(string(write.Operation)) + " " + write.Object.String()
	if write.Operation == v1alpha1.OperationUpdate && len(fields) > 0 {
		text += " (" + listPaths(pathsOf(fields)) + ")"
	}
	return text
}
