package plugin

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// limitsRole is a ClusterRole that grants only the right to read itself. Its annotations
// tell the operator's limits to people who have no right outside their own namespaces.
const limitsRole = "glassgate-limits"

// limits are the operator's. Admission policies enforce them.
type limits struct {
	duration, maxDuration, maxDeferral time.Duration
	guardsApplications                 bool
}

// limits are those of a release without the role, where that cannot be read.
func (s *session) limits(ctx context.Context) (limits, error) {
	l := limits{duration: v1alpha1.EmergencyDuration, maxDuration: v1alpha1.EmergencyDuration}
	c, err := s.client()
	if err != nil {
		return l, err
	}
	var role rbacv1.ClusterRole
	switch err := c.Get(ctx, client.ObjectKey{Name: limitsRole}, &role); {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		return l, nil
	case err != nil:
		return l, fmt.Errorf("reading glassgate's limits: %w", err)
	}
	for key, limit := range map[string]*time.Duration{"duration": &l.duration, "max-duration": &l.maxDuration, "max-deferral": &l.maxDeferral} {
		if value, err := time.ParseDuration(role.Annotations["glassgate.dev/"+key]); err == nil {
			*limit = value
		}
	}
	l.guardsApplications = role.Annotations["glassgate.dev/guard-applications"] != ""
	return l, nil
}

// length reads the flag --for of an emergency.
func (l limits) length(flag string) (time.Duration, error) {
	if flag == "" {
		return l.duration, nil
	}
	length, err := parseFor(flag)
	if err == nil && length > l.maxDuration {
		err = wanting("--for is %s, and an emergency in this cluster lasts at most %s. You can extend it later", flag, lengthText(l.maxDuration))
	}
	return length, err
}

func parseFor(flag string) (time.Duration, error) {
	length, ok := parseLength(flag)
	if !ok || length < time.Second {
		return 0, fmt.Errorf("--for is %q: use a length of time, such as 30m, 2h or 3d", flag)
	}
	return length.Truncate(time.Second), nil
}

// parseLength reads Go's lengths of time, and whole days.
func parseLength(text string) (length time.Duration, ok bool) {
	if number, isDays := strings.CutSuffix(text, "d"); isDays {
		const mostDays = 100_000 // More would not fit a Duration.
		days, err := strconv.ParseUint(number, 10, 20)
		return time.Duration(min(days, mostDays)) * 24 * time.Hour, err == nil && days > 0
	}
	length, err := time.ParseDuration(text)
	return length, err == nil && length > 0
}

// lengthText is as --for takes it: 4h, not 4h0m0s.
func lengthText(length time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(length.String())
}
