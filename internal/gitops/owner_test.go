package gitops

import (
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func TestOwner(t *testing.T) {
	application := func(name, namespace string, here bool, inventory ...Member) Application {
		return Application{Ref: v1alpha1.ApplicationReference{Name: name}, Namespace: namespace, Here: here, Inventory: inventory}
	}
	moved, foreign := core("ConfigMap", "shop", "moved"), core("ConfigMap", "pay", "foreign")
	directory := NewDirectory([]Application{
		application("new", "shop", true, Member{Object: moved}),
		application("old", "shop", true, Member{Object: moved, Dropped: true}),
		application("pay", "pay", true),
		application("elsewhere", "pay", false, Member{Object: foreign}),
	})
	hint := &v1alpha1.ApplicationReference{Name: "hinted"}
	for name, test := range map[string]struct {
		object    v1alpha1.ObjectReference
		hint      *v1alpha1.ApplicationReference
		operation v1alpha1.Operation
		want      string
	}{
		"an inventory beats the hint": {moved, hint, v1alpha1.OperationUpdate, "new"},
		"another cluster's":           {foreign, nil, v1alpha1.OperationUpdate, ""},
		"only a hint":                 {foreign, hint, v1alpha1.OperationCreate, "hinted"},
		"new, with one neighbour":     {foreign, nil, v1alpha1.OperationCreate, "pay"},
		"new, with two":               {core("ConfigMap", "shop", "fresh"), nil, v1alpha1.OperationCreate, ""},
	} {
		got := ""
		if owner := directory.Owner(test.object, test.hint, test.operation); owner != nil {
			got = owner.String()
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnApplicationHasTwoNames(t *testing.T) {
	for name, test := range map[string]struct {
		namespace, home, asked string
		want                   bool
	}{
		"short":                     {"", "argocd", "", true},
		"in full":                   {"", "argocd", "argocd", true},
		"another namespace":         {"", "argocd", "team", false},
		"a team's":                  {"team", "argocd", "team", true},
		"a team's, by a short name": {"team", "argocd", "", false},
		"not yet compared":          {"argocd", "", "", true},
	} {
		application := Application{Ref: v1alpha1.ApplicationReference{Namespace: test.namespace, Name: "shop"}, Home: test.home}
		if got := application.Is(v1alpha1.ApplicationReference{Namespace: test.asked, Name: "shop"}); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
