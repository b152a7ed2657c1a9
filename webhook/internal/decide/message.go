package decide

import (
	"fmt"
	"strings"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/incident"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
)

const (
	sayWhy      = "In an emergency, say why, then repeat your command:"
	lastMinutes = 10 * time.Minute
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
	reason := w.offeredReason(w.Object, emergencies)
	denial.InEditor = w.wayOutInEditor(reason)
	isNew := w.Operation == v1alpha1.OperationCreate
	// Only the plugin opens a namespace for someone with the edit role, who may not annotate it.
	if w.Object.Namespace != "" && (isNew || w.helmRelease() != "") {
		namespace := v1alpha1.ObjectReference{Kind: "Namespace", Name: w.Object.Namespace}
		denial.WayOut = []string{sayWhy, "  " + openCommand(namespace.Name, w.offeredReason(namespace, emergencies))}
	} else {
		denial.WayOut = []string{sayWhy, "  " + annotateCommand(w.Object, reason)}
	}
	switch {
	case isNew && w.Object.Namespace != "" && w.helmRelease() == "":
		denial.WayOut = append(denial.WayOut, fmt.Sprintf("Or give the new object the annotation %s: %q", v1alpha1.AnnotationEmergency, reason))
	case w.ViaArgoCD && w.Object.Kind == gitops.ApplicationKind:
		denial.WayOut = append(denial.WayOut, "Or, with only Argo CD:", "  "+argoCDCommand(w.Object, reason))
	}
	return denial
}

func (w *Write) wayOutInEditor(reason string) []string {
	advice := "In an emergency, say why under metadata.annotations, and save again:"
	if present, _ := Metadata(w.Before, "annotations", v1alpha1.AnnotationEmergency); strings.TrimSpace(present) == reason {
		advice, reason = "To join that emergency, add a space to the end of its reason, and save again:", present+" "
	}
	return []string{advice, fmt.Sprintf("  %s: %q", v1alpha1.AnnotationEmergency, reason)}
}

func (w *Write) managedBy() string {
	if release := w.helmRelease(); release != "" {
		return fmt.Sprintf("Helm release %s is in namespace %s, which is managed by Git: change it there.", release, w.Object.Namespace)
	}
	if w.Operation == v1alpha1.OperationCreate && gitops.IsApplication(w.Object) {
		return fmt.Sprintf("each %s is managed by Git: add %s there.", w.Object.Kind, w.Object)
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
	return fmt.Sprintf("%s used that reason on it at %s, and an annotation does not bring an emergency back.",
		emergency.Spec.Person.Name, clock(emergency.Spec.Start.Time))
}

// whyNotPermitted speaks to someone who may believe that an emergency is open for them.
func (w *Write) whyNotPermitted(emergencies []v1alpha1.Emergency) string {
	if ended := w.Permit(emergencies, w.Time.Add(-incident.Lull)); ended != nil {
		return w.sayEnded(ended)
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

func (w *Write) sayEnded(ended *v1alpha1.Emergency) string {
	switch when := clock(ended.End()); {
	case w.ViaArgoCD:
		return fmt.Sprintf("The emergency on %s ended at %s.", scope(ended), when)
	case ended.Spec.Closed:
		return fmt.Sprintf("Your emergency on %s ended at %s.", scope(ended), when)
	default:
		return fmt.Sprintf("Your emergency on %s ended at %s. %s", scope(ended), when, moreTime(ended))
	}
}

func moreTime(emergency *v1alpha1.Emergency) string {
	return "For more time: kubectl glassgate extend -n " + text.Quote(emergency.Namespace)
}

func argoCDCommand(application v1alpha1.ObjectReference, reason string) string {
	patch := field.Encode(map[string]any{"metadata": map[string]any{"annotations": map[string]any{v1alpha1.AnnotationEmergency: reason}}})
	return fmt.Sprintf("argocd app patch %s --type merge --patch %s", text.Quote(application.Namespace+"/"+application.Name), text.Quote(string(patch.Raw)))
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

// Notices are what a person is told of the emergency that permits their write. Often there are none.
func (v Verdict) Notices(now time.Time) (notices []string) {
	switch end := v.Under.End(); {
	case v.Opens:
		notices = append(notices, text.Line(fmt.Sprintf("Emergency open on %s until %s. Your changes are recorded, and must be written back to Git.", scope(v.Under), clock(end))))
	case now.Before(end) && end.Sub(now) < lastMinutes:
		notices = append(notices, text.Line(fmt.Sprintf("Your emergency on %s ends in %s. %s", scope(v.Under), end.Sub(now).Round(time.Second), moreTime(v.Under))))
	}
	if v.Opens && v1alpha1.IsPlaceholder(v.Under.Spec.Reason) {
		notices = append(notices, incident.PlaceholderWarning)
	}
	return notices
}

func scope(emergency *v1alpha1.Emergency) string {
	if IsNamespace(emergency.Spec.Object) {
		return "all of namespace " + emergency.Spec.Object.Name
	}
	return emergency.Spec.Object.String()
}

func clock(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }
