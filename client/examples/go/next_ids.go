// Gets IDs over HTTP, with the standard library alone:
//
//	go run client/examples/go/next_ids.go [http://HOST:PORT]
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"time"
)

var client = &http.Client{Timeout: 5 * time.Second}

// nextIDs returns strings for every kind. strconv.ParseInt reads a Snowflake ID.
func nextIDs(server, kind string, count int, user string) ([]string, error) {
	query := url.Values{"count": {fmt.Sprint(count)}, "user": {user}}
	request, err := http.NewRequest("POST", server+"/v1/ids/"+kind+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	if token := os.Getenv("FIRN_TOKEN"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	var answer struct {
		IDs   []string
		Error struct{ Status, Message string }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, fmt.Errorf("%s: %w", response.Status, err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", answer.Error.Status, answer.Error.Message)
	}
	return answer.IDs, nil
}

func main() {
	server := "http://127.0.0.1:7471"
	if len(os.Args) > 1 {
		server = os.Args[1]
	}
	for _, kind := range []string{"snowflake", "business"} {
		ids, err := nextIDs(server, kind, 3, "USER123")
		if err != nil {
			log.Fatal(err)
		}
		for _, id := range ids {
			fmt.Println(id)
		}
	}
}
