package settings

import (
	"errors"
	"fmt"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Subjects match a user by name or by group.
type Subjects struct {
	Users  Patterns `json:"users"`
	Groups Patterns `json:"groups"`
}

// Match tells whether the user is one of the subjects.
func (s Subjects) Match(user v1alpha1.Person) bool {
	return s.Users.Match(user.Name) || s.Groups.Match(user.Groups...)
}

func (s Subjects) check(where string) error {
	return errors.Join(s.Users.check(where+".users"), s.Groups.check(where+".groups"))
}

// Identities tell people from machines. The chart puts the same test into the
// webhook configuration, so that the API server makes no call for a machine.
type Identities struct {
	Machines Subjects `json:"machines"`
	GitOps   Subjects `json:"gitOps"`
	People   Subjects `json:"people"`
	// ArgoCDServer writes Applications for people whom it does not name. It is empty unless those are guarded.
	ArgoCDServer Subjects `json:"argoCDServer"`
}

// IsPerson tells whether a user's writes are guarded.
func (i Identities) IsPerson(user v1alpha1.Person) bool {
	return !i.GitOps.Match(user) && (i.People.Match(user) || !i.Machines.Match(user))
}

// MayBeTenant tells whether Flux could be writing as a user. Kubernetes' own controllers never count.
func (i Identities) MayBeTenant(user v1alpha1.Person) bool {
	account, isAccount := strings.CutPrefix(user.Name, "system:serviceaccount:")
	return isAccount && !strings.HasPrefix(account, "kube-system:") && !i.IsPerson(user)
}

// controlPlane has a user of each sort whose writes must never be denied or held.
var controlPlane = []v1alpha1.Person{
	{Name: "system:apiserver"},
	{Name: "system:kube-controller-manager", Groups: []string{"system:authenticated"}},
	{Name: "system:kube-scheduler"},
	{Name: "system:node:any", Groups: []string{"system:nodes"}},
	{
		Name:   "system:serviceaccount:kube-system:replicaset-controller",
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:kube-system"},
	},
}

func (i Identities) check() error {
	for _, user := range controlPlane {
		for name, subjects := range map[string]Subjects{"people": i.People, "gitOps": i.GitOps, "argoCDServer": i.ArgoCDServer} {
			if subjects.Match(user) {
				return fmt.Errorf("identities.%s is too wide: it matches Kubernetes' own %s", name, user.Name)
			}
		}
	}
	return errors.Join(i.Machines.check("identities.machines"), i.GitOps.check("identities.gitOps"), i.People.check("identities.people"),
		i.ArgoCDServer.check("identities.argoCDServer"))
}
