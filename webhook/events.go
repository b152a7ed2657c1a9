package webhook

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/webhook/internal/decide"
)

// The reasons of the webhook's Events.
const (
	reasonWouldDeny = "WouldDeny"
	reasonHeld      = "Held"
	reasonGitWins   = "GitWins"
	reasonFixLost   = "FixLost"
)

const longestEvent = 1024

// events puts Events on the objects that were written to, in the background.
type events struct {
	recorder record.EventRecorder
}

func newEvents(cluster *rest.Config) (*events, error) {
	core, err := corev1client.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	// The default limit, 25 and then one in five minutes, would hide some of self-heal's attempts.
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{BurstSize: 100, QPS: 1}))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: core.Events("")})
	return &events{broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: "glassgate-webhook"})}, nil
}

func (e *events) about(write *decide.Write, severity, reason, format string, args ...any) {
	object := &corev1.ObjectReference{
		APIVersion: write.Object.GroupVersionKind().GroupVersion().String(), Kind: write.Object.Kind,
		Namespace: write.Object.Namespace, Name: write.Object.Name, UID: write.Current().GetUID(),
	}
	e.recorder.Event(object, severity, reason, text.Shorten(text.Line(fmt.Sprintf(format, args...)), longestEvent))
}
