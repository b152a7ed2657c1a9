package decide

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/text"
)

const (
	sampleReason = "INC-123 why"
	lastMinutes  = 10 * time.Minute
	// SameIncident is how long after its end a denial brings an emergency up. An older one belongs to another incident.
	SameIncident = 4 * time.Hour
)

// Denial tells a person what happened, why, and what to do next. Its lines are safe to print.
type Denial struct {
	// What says what is wrong.
	What []string
	// WayOut says how to go on from a shell, and InEditor from kubectl edit.
	WayOut, InEditor []string
}

func (w *Write) deny(why string, emergencies []v1alpha1.Emergency) *Denial {
	denial := &Denial{What: []string{text.Line(w.managedBy())}}
	if why != "" {
		denial.What = append(denial.What, text.Line(why))
	}
	reason := w.freshReason(w.Object, emergencies)
	denial.InEditor = []string{
		"In an emergency, say why under metadata.annotations, and save again:",
		fmt.Sprintf("  %s: %q", v1alpha1.AnnotationEmergency, reason),
	}
	if w.Object.Namespace == "" || w.Operation != v1alpha1.OperationCreate && w.helmRelease() == "" {
		denial.WayOut = []string{"In an emergency, say why, then repeat your command:", "  " + annotateCommand(w.Object, reason)}
		return denial
	}
	namespace := v1alpha1.ObjectReference{Kind: "Namespace", Name: w.Object.Namespace}
	denial.WayOut = []string{
		"In an emergency, say why, then repeat your command:",
		"  " + openCommand(namespace.Name, w.freshReason(namespace, emergencies)),
	}
	if w.helmRelease() == "" {
		denial.WayOut = append(denial.WayOut, fmt.Sprintf("Or give the new object the annotation %s: %q", v1alpha1.AnnotationEmergency, reason))
	} else {
		denial.WayOut = append(denial.WayOut, "Or, without the plugin:", "  "+annotateCommand(namespace, w.freshReason(namespace, emergencies)))
	}
	return denial
}

func (w *Write) managedBy() string {
	if release := w.helmRelease(); release != "" {
		return fmt.Sprintf("Helm release %s is in namespace %s, which is managed by Git: change it there.", release, w.Object.Namespace)
	}
	if w.Operation == v1alpha1.OperationCreate && w.Object.Namespace != "" {
		return fmt.Sprintf("namespace %s is managed by Git: add %s there.", w.Object.Namespace, w.Object)
	}
	if owner, owned := w.owner(); owned {
		return fmt.Sprintf("%s is controlled by %s: change %s instead.", w.Object, owner, w.topOwner(owner))
	}
	if application := w.application(); application != nil {
		return fmt.Sprintf("%s is managed by Git (Argo CD application %s): change it there.", w.Object, application)
	}
	if owner := gitops.LabelledBy(w.Current().GetLabels()); owner != nil {
		return fmt.Sprintf("%s is managed by Git (Flux %s): change it there.", w.Object, gitops.Title(*owner))
	}
	return fmt.Sprintf("%s is managed by Git: change it there.", w.Object)
}

// topOwner sees through a Deployment's ReplicaSet, whose name ends in its Pods' hash.
func (w *Write) topOwner(owner v1alpha1.ObjectReference) v1alpha1.ObjectReference {
	hash, _ := Metadata(w.Current().Object, "labels", "pod-template-hash")
	if name, ok := strings.CutSuffix(owner.Name, "-"+hash); ok && owner.Kind == "ReplicaSet" {
		owner.Kind, owner.Name = "Deployment", name
	}
	return owner
}

func reasonUsed(emergency *v1alpha1.Emergency) string {
	return fmt.Sprintf("%s used that reason on it at %s, and a reason opens only one emergency.",
		emergency.Spec.Person.Name, clock(emergency.Spec.Start.Time))
}

// whyNotPermitted speaks to someone who may believe that an emergency is open for them.
func (w *Write) whyNotPermitted(emergencies []v1alpha1.Emergency) string {
	if ended := w.Permit(emergencies, w.Time.Add(-SameIncident)); ended != nil {
		return fmt.Sprintf("Your emergency on %s ended at %s.", scope(ended), clock(ended.End()))
	}
	for i := range emergencies {
		if other := &emergencies[i]; other.Covers(w.Object) && other.IsOpen(w.Time) {
			return fmt.Sprintf("The emergency that is open on %s permits only %s.", scope(other), other.Spec.Person.Name)
		}
	}
	if _, left := Metadata(w.Before, "annotations", v1alpha1.AnnotationEmergency); left {
		return "The emergency annotation that is already on it permits nothing."
	}
	return ""
}

var numbered = regexp.MustCompile(` \(\d+\)$`)

// freshReason offers a reason that would open an emergency on an object. It
// carries on from the incident at hand, if there is one.
func (w *Write) freshReason(object v1alpha1.ObjectReference, emergencies []v1alpha1.Emergency) string {
	base := sampleReason
	if reason, given := w.Reason(); given && CheckReason(reason) == "" {
		base = reason
	} else if latest := w.latestIncident(emergencies); latest != nil {
		base = latest.Spec.Reason
	}
	present, _ := Metadata(w.Before, "annotations", v1alpha1.AnnotationEmergency)
	base = text.Shorten(numbered.ReplaceAllString(base, ""), v1alpha1.MaxReasonLength-16)
	reason := base
	for n := 2; reason == present || w.isUsed(object, reason, emergencies); n++ {
		reason = fmt.Sprintf("%s (%d)", base, n)
	}
	return reason
}

func (w *Write) isUsed(object v1alpha1.ObjectReference, reason string, emergencies []v1alpha1.Emergency) bool {
	return usedOn(object, reason, emergencies) != nil || w.WasOpened != nil && w.WasOpened(object.EmergencyName(reason))
}

func (w *Write) latestIncident(emergencies []v1alpha1.Emergency) (latest *v1alpha1.Emergency) {
	for i := range emergencies {
		emergency := &emergencies[i]
		recent := w.Time.Sub(emergency.End()) < SameIncident
		if recent && emergency.Covers(w.Object) && (latest == nil || emergency.End().After(latest.End())) {
			latest = emergency
		}
	}
	return latest
}

func annotateCommand(object v1alpha1.ObjectReference, reason string) string {
	command := "kubectl"
	if object.Namespace != "" {
		command += " -n " + text.Quote(object.Namespace)
	}
	return fmt.Sprintf("%s annotate %s %s=%s --overwrite", command, text.Quote(object.String()), v1alpha1.AnnotationEmergency, quoteReason(reason))
}

func openCommand(namespace, reason string) string {
	return fmt.Sprintf("kubectl glassgate open -n %s --reason %s", text.Quote(namespace), quoteReason(reason))
}

// quoteReason prefers double quotes, which every shell reads, Windows' too.
func quoteReason(reason string) string {
	if text.Line(reason) == reason && !strings.ContainsAny(reason, "\"$`\\!") {
		return `"` + reason + `"`
	}
	return text.Quote(reason)
}

// Notice is what a person is told of the emergency that permits their write. It is often empty.
func (v Verdict) Notice(now time.Time) string {
	switch end := v.Under.End(); {
	case v.Opens:
		return text.Line(fmt.Sprintf("Emergency open on %s until %s. Your changes are recorded, and must be written back to Git.", scope(v.Under), clock(end)))
	case now.Before(end) && end.Sub(now) < lastMinutes:
		return text.Line(fmt.Sprintf("Your emergency on %s ends in %s. To go on after that, give a new reason.", scope(v.Under), end.Sub(now).Round(time.Second)))
	}
	return ""
}

func scope(emergency *v1alpha1.Emergency) string {
	if IsNamespace(emergency.Spec.Object) {
		return "all of namespace " + emergency.Spec.Object.Name
	}
	return emergency.Spec.Object.String()
}

func clock(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }
