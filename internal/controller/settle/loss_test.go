package settle

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/test/debtcases"
)

func (s *story) expectLoss(cause string) {
	s.t.Helper()
	if lost := meta.FindStatusCondition(s.Debt.Status.Conditions, v1alpha1.ConditionLost); !strings.Contains(lost.Message, cause) {
		s.t.Fatalf("the loss is %q, want it to say %q", lost.Message, cause)
	}
}

// ownedBy makes a field manager the owner of the replicas.
func (s *story) ownedBy(manager string) {
	s.Live.Meta().SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:replicas":{}}}`)}})
}

func (s *story) webhookSees(cause v1alpha1.LossCause, detail string) {
	s.all[len(s.all)-1].Status.Seen.Losses = []v1alpha1.Loss{{Path: ReplicasPath, Cause: cause, Detail: detail}}
}

func TestALossGivesItsCause(t *testing.T) {
	for cause, happen := range map[string]func(*story){
		`"scaler" wrote that, outside any emergency`:                func(s *story) { s.machineWrites("replicas: 2"); s.ownedBy("scaler") },
		"argocd-controller wrote that, and the hold did not see it": func(s *story) { s.machineWrites("replicas: 2"); s.ownedBy("argocd-controller") },
		"argo deleted it": func(s *story) { s.machineWrites(""); s.all[0].Status.Seen.DeletedBy = "argo" },
		"The object is gone. The hold did not see that": func(s *story) { s.machineWrites("") },
		"The new value is gone from spec.replicas":      func(s *story) { s.Live = Live{Unreadable: "no"}; s.webhookSees(v1alpha1.LossUndone, "") },
	} {
		s := scaled(t)
		happen(s)
		s.expect(scaledUp + "; Lost")
		s.expectLoss(cause)
	}
}

func TestWhatTheWebhookSawGitWinIsSuperseded(t *testing.T) {
	for name, live := range map[string]func(*story){
		"readable":   func(s *story) { s.machineWrites("replicas: 2") },
		"unreadable": func(s *story) { s.Live = Live{Unreadable: "no"} },
	} {
		s := scaled(t)
		live(s)
		s.webhookSees(v1alpha1.LossTied, "spec: too many")
		s.expect("Superseded at commit abc123")
		if note := s.Debt.Status.Settlement.Note; !strings.Contains(note, "spec: too many") {
			t.Errorf("%s: the note is %q", name, note)
		}
	}
}

func TestAWriteOverWhichGitWouldHaveWonLeavesALiveFixOwed(t *testing.T) {
	s := scaled(t)
	s.webhookSees(v1alpha1.LossGitChanged, "")
	s.expect(scaledUp)
}

func TestRenderingTellsACommitFromTheBaseline(t *testing.T) {
	for git, want := range map[string]string{"replicas: 2": "Update; spec.replicas: 4 -> 10", "replicas: 3": "Superseded at commit abc123"} {
		s := newStory(t, "replicas: 4")
		s.gitHas(git)
		s.writes("replicas: 10")
		change := s.all[0]
		change.Spec.Baselines = debt.UnknownBaselines(change.Spec.Fields)
		change.Status.Seen.Baselines = []v1alpha1.Baseline{debt.Declared(s.Kind, deploymentWith(git), "").Baseline(ReplicasPath, v1alpha1.BaselineFirstSync)}
		s.synced()
		s.expect("Update; spec.replicas: 4 -> 10")
		if starts := Unrendered(s.Kind, s.Changes); len(starts) != 1 || starts[0] != change {
			t.Fatalf("rendering is asked for %v", starts)
		}
		s.Git.Synced = map[*debt.Change]gitops.Declaration{change: {Known: true, Manifest: deploymentWith("replicas: 2")}}
		s.expect(want)
		if IsResuming(&s.Debt.Status) != (git == "replicas: 3") {
			t.Errorf("with %s in Git, the conditions are %v", git, s.Debt.Status.Conditions)
		}
	}
}

func TestAReplacedObjectOwesAChangeToWhatGitHasAddedSince(t *testing.T) {
	s := newStory(t, "a: 1")
	s.writes("", "a: 2")
	s.machineWrites("a: 2, env: [{name: POOL, value: a}]")
	s.writes("a: 2, env: [{name: POOL, value: b}]")
	s.expect(`Update; spec.a: 1 -> 2; spec.env[name=POOL].value: "a" -> "b"`)
}

func TestTheCasesOfAllJudges(t *testing.T) {
	want := map[debt.Standing]string{debt.Unchanged: "NotPaid", debt.PartlyPaid: "NotPaid", debt.Changed: "ThirdValue", debt.Paid: "WrittenBack"}
	for _, c := range debtcases.All {
		status := Decide(Facts{
			Now: time.Unix(100, 0), Deadline: time.Hour, Changes: debt.Open(c.Records()), Kind: c.Kind(),
			Live: Live{Live: debt.Live{Object: c.Live(), Version: "v1"}},
			Git:  Git{Ref: &v1alpha1.ApplicationReference{}, Snapshot: &gitops.Snapshot{}, Declaration: gitops.Declaration{Known: true, Manifest: c.Manifest(c.Git)}},
		}).Status
		var got string
		if status.Settlement != nil {
			got = string(status.Settlement.Resolution)
		} else {
			got = meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionInGit).Reason
		}
		if got != want[c.Want] {
			t.Errorf("%s: got %s, want %s", c.Name, got, want[c.Want])
		}
	}
}
