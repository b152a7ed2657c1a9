package gitops

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Address is a Git URL, taken apart.
type Address struct {
	Scheme, Host, Port string
	// Project is the path, with no .git and no slash at either end.
	Project  string
	HasLogin bool
}

var (
	scpForm     = regexp.MustCompile(`^(\w[\w.-]*@\w[\w.-]*)(?::/?|/)(.*)$`)
	safeProject = regexp.MustCompile(`^[\w.~+/ -]*$`)
)

// ParseAddress is false for what is not a URL that is safe to give to git.
func ParseAddress(text string) (Address, bool) {
	u, err := url.Parse(scpForm.ReplaceAllString(strings.TrimSpace(text), "ssh://$1/$2"))
	if err != nil || u.Hostname() == "" || u.RawQuery != "" || !slices.Contains([]string{"http", "https", "ssh"}, u.Scheme) {
		return Address{}, false
	}
	a := Address{Scheme: u.Scheme, Host: strings.ToLower(u.Hostname()), Port: u.Port(), Project: strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")}
	if a.Port == map[string]string{"http": "80", "https": "443", "ssh": "22"}[a.Scheme] {
		a.Port = ""
	}
	_, hasPassword := u.User.Password()
	a.HasLogin = hasPassword || u.User != nil && a.Scheme != "ssh"
	return a, safeProject.MatchString(a.Project) && (a.Project == "" || path.Clean("/"+a.Project) == "/"+a.Project)
}

// Site is the server's web address. That of an SSH host is taken to be HTTPS on the usual port.
func (a Address) Site() string {
	if a.Scheme == "ssh" {
		return "https://" + a.Host
	}
	return a.Scheme + "://" + strings.TrimSuffix(a.Host+":"+a.Port, ":")
}

// Suffix is what ends the repository's URL. GitLab redirects a URL that lacks it, and Azure DevOps takes none.
func (a Address) Suffix() string {
	if strings.Contains("/"+a.Project, "/_git/") || a.Host == "ssh.dev.azure.com" {
		return ""
	}
	return ".git"
}

// PublicURL is where Git finds the repository without credentials, if it is public.
func (a Address) PublicURL() string { return a.Below(a.Site()+"/", "") }

// Below is the repository's URL, given that of a folder above it and that folder's path.
func (a Address) Below(folderURL, folder string) string {
	rest := &url.URL{Path: strings.TrimPrefix(a.Project[len(folder):], "/")}
	return folderURL + rest.EscapedPath() + a.Suffix()
}

// SameServer takes a host's SSH and HTTP sides for one.
func (a Address) SameServer(b Address) bool {
	return a.Host == b.Host && (a.Port == b.Port || (a.Scheme == "ssh") != (b.Scheme == "ssh"))
}

// Same tells whether two addresses are of one repository.
func (a Address) Same(b Address) bool {
	return a.SameServer(b) && strings.EqualFold(a.Project, b.Project)
}

// RepositoryKey is equal for the usual spellings of one repository's URL.
func RepositoryKey(text string) string {
	a, _ := ParseAddress(text)
	if a.Host == "" {
		return text
	}
	return a.Host + "/" + strings.ToLower(a.Project)
}
