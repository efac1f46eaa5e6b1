package pages

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed templates assets
var files embed.FS

var functions = template.FuncMap{
	"asset": assetURL, "conversationURL": conversationURL, "spanURL": spanURL,
	"number": number, "count": count[int64], "tally": count[int], "incidentURL": incidentURL, "quantity": quantity, "plural": plural, "percent": percent, "money": money,
	"exactly": exactly, "userURL": userURL, "rate": rate, "latency": latency, "dir": directionOf,
	"seconds": seconds, "moment": moment, "age": age, "short": short, "flag": explainFlag, "closing": explainClosing,
}

// templates has one entry for each file in templates/pages. All can use the parts in templates.
var templates = func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/*.html"))
	names, _ := fs.Glob(files, "templates/pages/*.html")
	byName := map[string]*template.Template{}
	for _, name := range names {
		byName[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return byName
}()

// assetURL changes with the file's content, so that browsers can keep it for good.
func assetURL(name string) (string, error) {
	content, err := files.ReadFile("assets/" + name)
	return fmt.Sprintf("/assets/%s?v=%.6x", name, sha256.Sum256(content)), err
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
}
