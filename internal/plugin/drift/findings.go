package drift

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

// noiseShown is how many fields a finding about noise names.
const noiseShown = 3

// noise has the rules whose differences are one finding for an object, while they are only information.
var noise = map[string]string{
	"default":  "Filled in by the API server or a deployment tool",
	"per-node": "Expected to differ between nodes",
}

func (o *Object) id() string {
	return policies.Reference{Group: o.APIGroup, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}.ID()
}

func (o *Object) findings(judged judgement) []policies.Finding {
	var findings []policies.Finding
	add := func(rule string, severity policies.Severity, message, fix string) {
		if severity != ignore {
			findings = append(findings, policies.Finding{Rule: rule, Severity: severity, Object: o.id(), Message: message, Fix: fix, File: o.File, Line: o.Line})
		}
	}
	noisy := map[string][]string{}
	for i, a := range judged.Assessments {
		d := &o.Differences[i]
		switch {
		case a.Severity == policies.Info && noise[a.Rule] != "":
			noisy[a.Rule] = append(noisy[a.Rule], d.Path)
		case a.Severity == policies.Info:
			add(a.Rule, a.Severity, o.message(d, a), "")
		default:
			add(a.Rule, a.Severity, o.message(d, a), o.fix(d, a))
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(noisy)) {
		paths := noisy[rule]
		message := strings.Join(paths[:min(len(paths), noiseShown)], ", ")
		if len(paths) > noiseShown {
			message += fmt.Sprintf(" and %d more", len(paths)-noiseShown)
		}
		add(rule, policies.Info, noise[rule]+": "+message+".", "")
	}
	if late := judged.OutOfSync; late != nil {
		add("out-of-sync", late.Severity, fmt.Sprintf("It has differed from Git for %s or more, which is over two sync periods, and no debt accounts for that.",
			(time.Duration(late.Seconds)*time.Second).String()), "Find out why it is not synced: self-heal may be off, or the sync may be failing.")
	}
	for _, message := range slices.Concat(o.Unknown, o.Skipped) {
		add(ruleUnknown, policies.Warn, "Could not compare: "+text.Line(message), "")
	}
	return findings
}

func describe(value any) string { return field.DescribeValue(field.Encode(value)) }

func (o *Object) message(d *Difference, a assessment) string {
	message := o.values(d) + "."
	if d.Path != "" {
		message = d.Path + ": " + message
	} else {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	switch {
	case d.Autoscaler != "":
		message += "\nThe HPA " + d.Autoscaler + " sets it."
	case a.Source == "git":
		message += "\nThe live value is from an earlier sync."
	}
	if d.Manager != nil {
		message += "\nWritten by " + text.Line(d.Manager.Name)
		if d.Manager.Time != nil {
			message += " at " + d.Manager.Time.Format(time.RFC3339)
		}
		message += "."
	}
	if e := d.Emergency; e != nil {
		message += "\nIn an emergency"
		if e.Since != nil {
			message += " from " + e.Since.UTC().Format(time.RFC3339)
		}
		message += text.Line(fmt.Sprintf(", by %s: %s", strings.Join(e.People, ", "), strings.Join(e.Reasons, "; ")))
	} else if o.Debt == debtUnknown && a.Source == "person" {
		message += "\nIts debt could not be read, so there may have been an emergency."
	}
	return message
}

func (o *Object) values(d *Difference) string {
	declarer, git, live := "Git", describe(d.Git), describe(d.Live)
	if o.Pool != "" {
		declarer = "the pool " + o.Pool
	}
	if d.Redacted {
		git, live = "a value", "a value"
	}
	switch {
	case d.summary != "":
		return d.summary
	case d.Change == Reordered && d.Git == nil && d.Ordered:
		return "the same items are in another order, and their order matters"
	case d.Change == Reordered && d.Git == nil:
		return "the same items are in another order"
	case d.Change == Missing:
		return fmt.Sprintf("%s has %s, and live has none", declarer, git)
	case d.Change == Extra && d.Git == nil:
		return fmt.Sprintf("live has %s, and %s has none", live, declarer)
	case d.Redacted:
		return "Git and live have different values"
	}
	return fmt.Sprintf("%s has %s, and live has %s", declarer, git, live)
}

func (o *Object) fix(d *Difference, a assessment) string {
	switch {
	case d.Change == Split:
		return "Declare the right value in a file, and pass it as --baseline."
	case o.Pool != "":
		return "Mend or replace the node, or declare this in the baseline."
	case d.Emergency != nil && o.Debt == debtOpen:
		command := "kubectl glassgate write-back " + text.Quote(o.String())
		if o.Namespace != "" {
			command += " -n " + text.Quote(o.Namespace)
		}
		return command
	case d.Change == APIVersion && d.Live == nil:
		return "Move the manifest to a version that is served, or install its CRD."
	case a.Source == "person":
		return "Put the live value into Git, or sync to undo it."
	}
	return "Sync, or change Git to what is live."
}
