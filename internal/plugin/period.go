package plugin

import (
	"fmt"
	"time"
)

const momentForms = "a length of time (90d, 12h), a date (2026-01-31, in UTC) or an RFC 3339 time"

// period is from its start up to, and not including, its end. A zero end is none.
type period struct{ start, end time.Time }

func (p period) has(t time.Time) bool {
	return !t.Before(p.start) && (p.end.IsZero() || t.Before(p.end))
}

// parsePeriod counts the default of --since back from --until, so that a past quarter is not empty.
func parsePeriod(since, until string, sinceIsGiven bool, now time.Time) (p period, err error) {
	if until != "" {
		if p.end, err = parseMoment("--until", until, now); err != nil {
			return p, err
		}
		if _, err := time.Parse(time.DateOnly, until); err == nil {
			p.end = p.end.AddDate(0, 0, 1)
		}
		if !sinceIsGiven && p.end.Before(now) {
			now = p.end
		}
	}
	if p.start, err = parseMoment("--since", since, now); err == nil && until != "" && !p.start.Before(p.end) {
		err = fmt.Errorf("--until %s is not after --since %s", until, since)
	}
	return p, err
}

func parseMoment(flag, text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	if length, ok := parseLength(text); ok {
		return now.Add(-length), nil
	}
	return time.Time{}, fmt.Errorf("%s is %q: use %s", flag, text, momentForms)
}
