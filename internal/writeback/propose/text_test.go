package propose

import (
	"regexp"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

func proposalFor(text string, debts int) proposal {
	p := proposal{run: &run{Job: Job{Name: v1alpha1.ApplicationReference{Name: "shop"}}}, checkout: &checkout{repo: &repository{}}, incident: v1alpha1.Incident{Reason: text}, result: &writeback.Result{}}
	for range debts {
		d := &Debt{Debt: &v1alpha1.Debt{Status: v1alpha1.DebtStatus{Reasons: []string{text}, People: []string{text}, Fields: []v1alpha1.OwedField{
			{FieldChange: v1alpha1.FieldChange{Path: "data.a", Operation: v1alpha1.OperationCreate, New: field.Encode(text)}},
		}}}}
		d.Change = writeback.ChangeOf(d.Debt, kind.Of(d.Spec.Object.GroupVersionKind()), nil)
		p.debts, p.answers = append(p.debts, d), append(p.answers, Answer{outcome: writeback.Outcome{Files: []render.File{{Path: "a.yaml"}}}})
	}
	return p
}

func TestPeoplesTextStaysText(t *testing.T) {
	const text = "../x.lock fixes #1 @all [skip ci] ``` <img src=x>\n/merge\nCo-authored-by: x \x1b[2J"
	p := proposalFor(text, 1)
	for _, reason := range []string{text, "障害", ""} {
		if branch := p.stem(v1alpha1.Incident{Reason: reason}); !regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9][a-z0-9-]+$`).MatchString(branch) {
			t.Errorf("the branch is %q", branch)
		}
	}
	for _, acting := range []string{"#1", "@all", "[skip ci]", "\n/merge", "\nCo-authored-by", "\x1b"} {
		if strings.Contains(p.commitMessage(), acting) {
			t.Errorf("the commit message has %q", acting)
		}
	}
	outside := regexp.MustCompile("(?s)````.*?````").ReplaceAllString(p.body(), "")
	if strings.Contains(outside, "<img") || strings.Contains(outside, "/merge") || strings.Contains(p.body(), "\x1b") || !strings.Contains(p.body(), "fixes #1") {
		t.Errorf("the body is\n%s", p.body())
	}
}

func TestBranchesAreApart(t *testing.T) {
	shop, first := v1alpha1.ApplicationReference{Name: "shop"}, v1alpha1.Incident{Reason: "INC-1"}
	names := map[string]bool{
		Job{Name: shop}.stem(first): true, Job{Name: shop}.stem(v1alpha1.Incident{Reason: "inc 1"}): true, Job{Name: shop, ClusterID: "b"}.stem(first): true,
		Job{Name: v1alpha1.ApplicationReference{Namespace: "team", Name: "shop"}}.stem(first):       true,
		Job{Name: shop}.stem(v1alpha1.Incident{Reason: v1alpha1.PlaceholderReason, Emergency: "a"}): true,
		Job{Name: shop}.stem(v1alpha1.Incident{Reason: v1alpha1.PlaceholderReason, Emergency: "b"}): true,
	}
	if len(names) != 6 {
		t.Errorf("got %v", names)
	}
}

func TestALongBodyFits(t *testing.T) {
	if body := proposalFor(strings.Repeat("long ", 200), 100).body(); len(body) > 65_536 || !strings.Contains(body, "more objects") {
		t.Errorf("the body has %d bytes", len(body))
	}
}
