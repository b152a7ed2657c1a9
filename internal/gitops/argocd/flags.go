package argocd

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/pflag"
)

// tokenVariable is the one that the argocd command reads too.
const tokenVariable = "ARGOCD_AUTH_TOKEN"

// serverNameVariable lets a hook take the name from a set-up that may be too old to have one.
const serverNameVariable = "GLASSGATE_ARGOCD_SERVER_NAME"

// Flags are how a person or a hook tells a command to reach Argo CD.
type Flags struct{ config Config }

// Add registers the flags.
func (f *Flags) Add(flags *pflag.FlagSet) {
	flags.StringVar(&f.config.URL, "argocd-url", "", "the address of Argo CD's API, such as https://argocd.example.com")
	flags.StringVar(&f.config.TokenFile, "argocd-token-file", "", "a file with an Argo CD token that may get Applications (default: the token in $"+tokenVariable+")")
	flags.StringVar(&f.config.CAFile, "argocd-ca-file", "", "a PEM file with the CA of Argo CD's certificate, trusted beside the system's")
	flags.StringVar(&f.config.ServerName, "argocd-server-name", "", "the name in Argo CD's certificate, if that is not the one in its address (default: $"+serverNameVariable+")")
}

// IsSet tells whether there is an address.
func (f *Flags) IsSet() bool { return f.config.URL != "" }

// Client returns the client that the flags describe.
func (f *Flags) Client() (*Client, error) {
	config := f.config
	config.Token = os.Getenv(tokenVariable)
	config.ServerName = cmp.Or(config.ServerName, os.Getenv(serverNameVariable))
	switch {
	case config.URL == "":
		return nil, errors.New("give the address of Argo CD with --argocd-url")
	case cmp.Or(config.TokenFile, config.Token) == "":
		return nil, errors.New("give a token for Argo CD with --argocd-token-file, or in $" + tokenVariable)
	}
	return New(config)
}
