package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
)

const (
	notifyTimeout = 10 * time.Second
	maxURLFile    = 64 << 10
)

// notification is the body of the json format.
type notification struct {
	// ID is the same when a notification is sent twice.
	ID          string                   `json:"id"`
	Event       string                   `json:"event"`
	Time        time.Time                `json:"time"`
	Text        string                   `json:"text"`
	Object      v1alpha1.ObjectReference `json:"object"`
	People      []string                 `json:"people"`
	Reasons     []string                 `json:"reasons"`
	Deadline    *time.Time               `json:"deadline,omitempty"`
	PullRequest string                   `json:"pullRequest,omitempty"`
	Settlement  *v1alpha1.Settlement     `json:"settlement,omitempty"`
}

// Notifier posts notifications to a URL.
type Notifier struct {
	urlFile string
	encode  func(notification) any
	http    *http.Client
}

// NewNotifier checks the settings. The format is json or slack. The URL is a
// secret: it is read anew for each post, and appears in no error.
func NewNotifier(urlFile, format string) (*Notifier, error) {
	n := &Notifier{urlFile: urlFile, http: &http.Client{
		Timeout: notifyTimeout,
		// A redirect would turn the POST into a GET, and look like success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	switch format {
	case "json":
		n.encode = func(message notification) any { return message }
	case "slack":
		n.encode = slackMessage
	default:
		return nil, fmt.Errorf("the notification format is %q: use json or slack", format)
	}
	if _, err := n.address(); err != nil {
		return nil, err
	}
	return n, nil
}

// slackEscaper keeps a reason from becoming a link or a mention.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackMessage(message notification) any {
	return map[string]any{"text": slackEscaper.Replace(message.Text), "mrkdwn": false, "unfurl_links": false}
}

func (n *Notifier) address() (string, error) {
	content, err := text.ReadFile(n.urlFile, maxURLFile)
	if err != nil {
		return "", fmt.Errorf("reading the notification URL: %w", err)
	}
	address := strings.TrimSpace(string(content))
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return "", fmt.Errorf("%s does not hold one http or https URL", n.urlFile)
	}
	return address, nil
}

func (n *Notifier) post(ctx context.Context, message notification) error {
	address, err := n.address()
	if err != nil {
		return err
	}
	body, err := json.Marshal(n.encode(message))
	if err != nil {
		return fmt.Errorf("encoding a notification: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := n.http.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("posting a notification: the answer was %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("posting a notification: %w", err)
}
