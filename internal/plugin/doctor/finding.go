package doctor

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// reinstall mends whatever the chart makes.
const reinstall = "Install or sync the chart again (docs/install.md)."

func found(status Status, format string, args ...any) Finding {
	return Finding{Status: status, Message: fmt.Sprintf(format, args...)}
}

func (f Finding) fix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// only ends a check with one finding.
func only(finding Finding) ([]Finding, error) { return []Finding{finding}, nil }

// unless returns the problems, or else says that all is well.
func unless(problems []Finding, format string, args ...any) ([]Finding, error) {
	if len(problems) > 0 {
		return problems, nil
	}
	return only(found(OK, format, args...))
}

func couldNotCheck(err error) Finding {
	finding := found(Unknown, "%v", err)
	if apierrors.IsForbidden(err) {
		return finding.fix("Run doctor as a cluster admin.")
	}
	return finding
}

// missing ends a check that could not read something which the chart makes.
func missing(err error, what string) ([]Finding, error) {
	if apierrors.IsNotFound(err) {
		return only(found(Broken, "%s does not exist.", what).fix(reinstall))
	}
	return nil, err
}
