// Package refusal reads the API server's answer to a dry run. The API server has
// no codes for who refused a write, so this is the one place that reads its words.
package refusal

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/policies"
)

// Cause is what stood in the way.
type Cause int

// The causes.
const (
	// None means that the write would be taken.
	None Cause = iota
	// Invalid is the kind's own validation, which is the same for every caller.
	Invalid
	// Admission is an admission policy, webhook or plugin.
	Admission
	// Caller is a check of the caller's own rights.
	Caller
	// NoNamespace means that the object's namespace does not exist.
	NoNamespace
	// Unanswered is all else, such as a webhook that is down or makes no dry runs.
	Unanswered
)

// Refusal is an answer.
type Refusal struct {
	Cause Cause
	// Message is the API server's, less its naming of the object. It is empty for Invalid, which would quote values.
	Message string
	// Policy or Webhook names what denied the write, if it was one of those.
	Policy, Webhook string
	// For Invalid, these hold the reasons by their sort. They quote no value.
	Invalid, Immutable, Unmergeable []policies.Problem
	UnknownFields                   []string
	// Taken is set if another Service has the address or the port.
	Taken bool
}

var (
	subject    = regexp.MustCompile(`^\S+ ("[^"]*" )?is forbidden: `)
	byWebhook  = regexp.MustCompile(`^admission webhook "([^"]+)" denied the request`)
	byPolicy   = regexp.MustCompile(`^(?:Validating|Mutating)?(?:AdmissionPolicy|policy) '([^']+)'`)
	ofCaller   = regexp.MustCompile(`(?i)^user "|^user \S+ must have|^cannot set (blockOwnerDeletion|an ownerRef)|^must have cluster-admin|not permitted to`)
	noMerge    = regexp.MustCompile(`(?s)^failed to (?:create typed|convert|prune|merge|create manager).*?(?:\.(\S+): ([^\n]*?)(?:, got .*|\n.*)?)?$`)
	undeclared = regexp.MustCompile(`^(?:errors:\s+)?\.(\S+): (field not declared in schema)`)
	unknown    = regexp.MustCompile(`unknown field "((?:[^"\\]|\\.)+)"`)
	wrongType  = regexp.MustCompile(`into Go struct field \w*\.(\S+) of type (\S+)`)
	immutable  = regexp.MustCompile(`immutable|may not change|updates to \w+ spec|may not be (changed|updated)|cannot change roleRef`)
	valueFirst = regexp.MustCompile(`^(Invalid|Unsupported|Duplicate) value: `)
)

// Of reads the error of a dry run, which may be nil.
func Of(err error) Refusal {
	// Only storage says that an object exists, after all checks have passed.
	if err == nil || apierrors.IsAlreadyExists(err) {
		return Refusal{}
	}
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return Refusal{Cause: Unanswered, Message: err.Error()}
	}
	status := answer.Status()
	r := Refusal{Cause: Unanswered, Message: subject.ReplaceAllString(status.Message, "")}
	webhook, policy := byWebhook.FindStringSubmatch(r.Message), byPolicy.FindStringSubmatch(r.Message)
	switch {
	case webhook != nil && strings.HasSuffix(webhook[1], "."+v1alpha1.GroupVersion.Group):
		r.Cause = Caller // An earlier glassgate takes the gate for the person who runs it.
	case webhook != nil:
		r.Cause, r.Webhook = Admission, webhook[1]
	case policy != nil:
		r.Cause, r.Policy = Admission, policy[1]
	case ofCaller.MatchString(r.Message):
		r.Cause = Caller
	case apierrors.IsForbidden(err):
		r.Cause = Admission
	case apierrors.IsNotFound(err) && status.Details != nil && status.Details.Kind == "namespaces":
		r.Cause = NoNamespace
	case apierrors.IsInvalid(err) && status.Details != nil:
		return ofCauses(status.Details.Causes)
	case apierrors.IsRequestEntityTooLargeError(err):
		return Refusal{Cause: Invalid, Invalid: []policies.Problem{{Message: "it is larger than the API server takes"}}}
	case strings.Contains(r.Message, "cannot be handled as a"):
		return ofDecoding(r.Message)
	case undeclared.MatchString(r.Message):
		match := undeclared.FindStringSubmatch(r.Message)
		return Refusal{Cause: Invalid, Unmergeable: []policies.Problem{{Field: match[1], Message: match[2]}}}
	case noMerge.MatchString(r.Message) && !strings.Contains(r.Message, "conversion webhook"):
		match := noMerge.FindStringSubmatch(r.Message)
		return Refusal{Cause: Invalid, Unmergeable: []policies.Problem{{Field: match[1], Message: cmp.Or(match[2], "the API server cannot merge it")}}}
	}
	return r
}

func ofCauses(causes []metav1.StatusCause) Refusal {
	r := Refusal{Cause: Invalid}
	for _, cause := range causes {
		problem := policies.Problem{Field: strings.TrimPrefix(cause.Field, "<nil>"), Message: withoutValue(cause.Message)}
		switch {
		case cause.Field == "patch":
			return ofDecoding(problem.Message)
		case strings.HasPrefix(problem.Message, "some validation rules were not checked"):
		case immutable.MatchString(problem.Message):
			// A difference with values may follow.
			problem.Message, _, _ = strings.Cut(problem.Message, "\n")
			r.Immutable = append(r.Immutable, problem)
		default:
			r.Taken = r.Taken || strings.Contains(problem.Message, "already allocated")
			r.Invalid = append(r.Invalid, problem)
		}
	}
	return r
}

func ofDecoding(message string) Refusal {
	r := Refusal{Cause: Invalid}
	for _, match := range unknown.FindAllStringSubmatch(message, -1) {
		r.UnknownFields = append(r.UnknownFields, match[1])
	}
	if match := wrongType.FindStringSubmatch(message); match != nil {
		r.Invalid = []policies.Problem{{Field: match[1], Message: "must be of type " + match[2]}}
	} else if r.UnknownFields == nil {
		r.Invalid = []policies.Problem{{Message: "the API server cannot decode it"}}
	}
	return r
}

// withoutValue leaves out the value that a cause quotes, which may be a whole Pod template:
//
//	Invalid value: {"env": [{"name": "KEY", "value": "a: b"}]}: field is immutable
//
// becomes "field is immutable". Releases before 1.34 print a value in Go's syntax.
func withoutValue(message string) string {
	label := valueFirst.FindString(message)
	if label == "" {
		return message
	}
	rest := message[len(label):]
	decoder := json.NewDecoder(strings.NewReader(rest))
	var end int
	if quoted, err := strconv.QuotedPrefix(rest); err == nil {
		end = len(quoted)
	} else if decoder.Decode(new(any)) == nil {
		end = int(decoder.InputOffset())
	} else {
		end = max(strings.LastIndex(rest, "}: ")+1, strings.LastIndex(rest, "): ")+1)
	}
	_, reason, _ := strings.Cut(rest[end:], ": ")
	if strings.Contains(reason, " in body must be of type") {
		reason, _, _ = strings.Cut(reason, ": ")
	}
	return cmp.Or(reason, strings.TrimSuffix(label, ": "))
}
