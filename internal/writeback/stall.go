package writeback

import (
	"errors"
	"fmt"
	"strings"

	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// Reason is why a change was not written. It is the reason of a Debt's Stalled
// condition, and docs/reference/write-back.md says what to do about each.
type Reason string

// The reasons that lie in the change or the source.
const (
	Secret            Reason = "Secret"
	ValueUnknown      Reason = "ValueUnknown"
	Conflict          Reason = "Conflict"
	NotInSource       Reason = "NotInSource"
	Ambiguous         Reason = "Ambiguous"
	UnsupportedSource Reason = "UnsupportedSource"
	RenderFailed      Reason = "RenderFailed"
	SharedFile        Reason = "SharedFile"
	SetInApplication  Reason = "SetInApplication"
	SideEffects       Reason = "SideEffects"
	NoProvableEdit    Reason = "NoProvableEdit"
)

// The reasons that lie in the repository or its forge.
const (
	PinnedRevision          Reason = "PinnedRevision"
	RepositoryNotConfigured Reason = "RepositoryNotConfigured"
	NoApplication           Reason = "NoApplication"
	Unavailable             Reason = "Unavailable"
	BranchEdited            Reason = "BranchEdited"
	PullRequestClosed       Reason = "PullRequestClosed"
)

// Stall is why a change was not written.
type Stall struct {
	Reason Reason
	// Message is in whole sentences, and safe to print.
	Message string
}

func (s *Stall) Error() string { return s.Message }

// NewStall returns a stall whose message is made safe to print.
func NewStall(reason Reason, message string) *Stall {
	return &Stall{reason, text.Line(message)}
}

func stall(reason Reason, format string, args ...any) *Stall {
	return NewStall(reason, fmt.Sprintf(format, args...))
}

func brief(err error) string { return strings.TrimSuffix(text.Shorten(err.Error(), 600), ".") }

func stallOf(err error) *Stall {
	if s, ok := errors.AsType[*Stall](err); ok {
		return s
	}
	if _, ok := errors.AsType[*render.UnsupportedError](err); ok {
		return stall(UnsupportedSource, "The source cannot be rendered safely: %v.", err)
	}
	return stall(RenderFailed, "The source does not render: %s.", brief(err))
}
