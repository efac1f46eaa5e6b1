package input

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// chatsIn describes each conversation as "id: u text|a text", and each fault.
func chatsIn(text string) (lines []string) {
	for record, err := range Read("f", strings.NewReader(text)) {
		if err != nil {
			lines = append(lines, err.Error())
			continue
		}
		var said []string
		for _, m := range record.Transcript.Messages {
			said = append(said, fmt.Sprintf("%.1s %s", m.Role, m.Text))
		}
		lines = append(lines, record.Transcript.ConversationID+": "+strings.Join(said, "|"))
	}
	return lines
}

func TestATableReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "conversation_id,role,text\n12,customer,\"Où est \"\"it\"\"?\n{\"\"a\"\": 1}\"\n13,customer,Hi\n12,agent,Here\n"
	changed := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	want := []string{"12: u Où est \"it\"?\n{\"a\": 1}|a Here", "13: u Hi"}
	for name, text := range map[string]string{
		"clean":          clean,
		"Windows":        "\uFEFF" + changed("\n", "\r\n"),
		"Macintosh":      changed("\n", "\r"),
		"Excel on a Mac": changed("?\n", "?\n", "\n", "\r"),
		"doubled CR":     changed("?\n", "?\r\n", "\n", "\r\r\n"),
		"Unicode text":   must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(changed(",", "\t"))),
		"sep line":       "sep=;\n" + changed(",", ";", "12", "12,0"),
		"titles":         "[Acme] chats, by ticket\n\"Ticket,Type\",,\nTicket,Type\n,,\n" + changed("\n13", "\n\n,,\n13"),
		"padded":         changed("conversation_id,role,text", ` Conversation ID , "Role",TEXT ,,`, ",agent,", ", Agent , "),
		"data frame":     changed("conversation_id", ",conversation_id", "\n12", "\n0,12.0", "\n13", "\n1,13.0"),
		"joined files":   changed("13,", "\uFEFFconversation_id,role,text\n13,"),
	} {
		if got := chatsIn(text); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestHelpdeskExports(t *testing.T) {
	for name, text := range map[string]string{
		"Zendesk": `Ticket ID,Created at,Author role,Public,Comment,Comment created at
			7,2026-01-01,Admin,TRUE,Yes,2026-01-02 09:02:00 +0100
			7,2026-01-01,Agent,FALSE,Hmm,2026-01-02 09:01:00 +0100
			7,2026-01-01,End-user,TRUE,Open?,2026-01-02T08:00:00Z`,
		"Intercom": `conversation_id,message_type,message_author_type,message_body,message_created_at
			7,conversation_message,lead,<p>Open?</p>,1790000000
			7,assignment,bot,,1790000001
			7,note,admin,<p>Hmm</p>,1790000002
			7,comment,admin,"<p class=""x"">Y&#101;s<br></p>",1790000003`,
		"Freshdesk": "ticket_id,incoming,private,body,body_text\n7,true,false,<div>Open?</div>,Open?\n7,false,WAHR,x,Hmm\n7,false,false,x,Yes",
		"HubSpot":   "Thread ID,Type,Direction,Text\n7,MESSAGE,INCOMING,Open?\n7,COMMENT,,Hmm\n7,MESSAGE,OUTGOING,Yes",
		"Chatwoot":  "conversation_id,message_type,sender_type,private,content\n7,incoming,Contact,f,Open?\n7,activity,,f,Assigned\n7,outgoing,User,t,Hmm\n7,outgoing,User,f,Yes",
		"names":     "chat id,from,direction,message\n7,Ann,inbound,Open?\n7,Bo,outbound-api,Yes",
		"a call":    "case id,direction,speaker,text\n7,inbound,user,Open?\n7,inbound,system,Transferred\n7,inbound,agent,Yes",
		"positions": "session_id,position,type,text\n7,10,ai,Yes\n7,9.0,human,Open?",
	} {
		if got := chatsIn(text); !slices.Equal(got, []string{"7: u Open?|a Yes"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTimesOrderTheRows(t *testing.T) {
	for _, times := range [][2]string{
		{"2026-01-31T09:00:00.25+01:00", "2026-01-31T08:00:00.5Z"},
		{"1/31/26 11:59 AM", "1/31/26 12:01\u202fPM"},
		{"31.01.2026 23:59", "01.02.2026 00:01"},
		{"03/04/2026 09:00", "03/04/2026 10:00"},
		{"Jan 9, 2026 at 12:30 a.m. EST", "January 9th, 2026, 1:00 am EST"},
		{"Sat, 31 Jan 2026 09:00:00 -0500", "Sat Jan 31 2026 15:00:00 GMT+0000 (UTC)"},
		{"31-Jan-26", "2026/02/01"},
		{"46053,25", "46053.5"},
		{"9:59", "10:00"},
	} {
		text := fmt.Sprintf("ticket;role;text;Time (UTC)\n7;bot;Yes;%s\n7;user;Open?;%s", times[1], times[0])
		if got := chatsIn(text); !slices.Equal(got, []string{"7: u Open?|a Yes"}) {
			t.Errorf("%q: got %q", times, got)
		}
	}
}

func TestWhatATableLeavesOpen(t *testing.T) {
	const plain, timed = "conversation_id,role,text\n", "conversation_id,role,text,time\n"
	const out = `conversation "1" is left out: `
	for text, want := range map[string][]string{
		// The rest of the table settles these.
		timed + "1,bot,d,9:01\n1,user,c,9:00\n1,bot,b,9:00\n2,bot,b,9:00\n2,user,a,9:00":                 {"1: a b|u c|a d", "2: u a|a b"},
		timed + "1,user,a,03/04/2026\n1,bot,b,04/03/2026\n2,user,c,13/04/2026":                           {"1: a b|u a", "2: u c"},
		"chat,role,text,date,time\n1,bot,b,2026-01-02,00:01\n1,user,a,2026-01-01,23:59":                  {"1: u a|a b"},
		plain + "1,system,Be kind\n1,user,<p>a</p>\n1,assistant,b":                                       {"1: s Be kind|u <p>a</p>|a b"},
		"chat,role,text,attachments\n1,visitor,,a.png\n1,agent,,[]\n1,Internal note,a,\n1,agent,Thanks,": {"1: u [attachment]|a Thanks"},

		"Report\nconversation_id,role,said\n1,user,a":                       {`f:2: a table needs a row for each message, and none of the columns ["conversation_id" "role" "said"] is known as its text`},
		"Ticket ID,Conversation ID,role,text\n1,2,user,a":                   {`f:1: both "Ticket ID" and "Conversation ID" could be`},
		plain + "1,Ann,a\n1,Ann,b\n2,user,c":                                {"f:2: " + out + `the role "Ann" does not say`, "2: u c"},
		plain + "1,contact,a\n1,User,b":                                     {"f:3: " + out + `the role "User" may be the customer or an agent`},
		plain + "1,user,a\n1,system,b":                                      {"f:3: " + out + `the role "system"`},
		"chat,role,type,text\n1,user,message,a\n1,agent,comment,b":          {"f:3: " + out + "beside the type"},
		"chat,role,private,text\n1,user,maybe,a":                            {"f:2: " + out + `"maybe" does not say`},
		plain + "1.23457E+11,user,a\n,user,b\n2,user,c":                     {"f:2: a spreadsheet has rounded", "f:3: the row has no conversation id", "2: u c"},
		plain + "1,user,a, b\n1,bot,c\n2,user,d":                            {"f:2: " + out + "it has 4 cells", "2: u d"},
		plain + "1,user,caf\xe9\n2,user,d":                                  {"f:2: " + out + "the text is not UTF-8", "2: u d"},
		plain + "2,user,d\n1,user,\"a\n1,bot,b\n":                           {"f:3: " + out + `extraneous or missing " in quoted-field, which takes in all up to line 4`, "2: u d"},
		timed + "1,user,a,03/04/2026\n1,bot,b,04/03/2026":                   {"f:2: " + out + `the order of the messages depends on whether "03/04/2026"`},
		timed + "1,user,a,13/04/2026\n1,bot,b,04/14/2026":                   {"f:3: " + out + `"13/04/2026" has the day first`},
		timed + "1,user,a,23:59\n1,bot,b,00:01":                             {"f:3: " + out + `"00:01" may be before "23:59" or on the next day`},
		timed + "1,user,a,46053.5\n1,bot,b,2026-01-31":                      {"f:3: " + out + `the time "2026-01-31" cannot be compared`},
		timed + "1,user,a,01:23.4":                                          {"f:2: " + out + `the time "01:23.4" cannot be read`},
		timed + "1,user,a,9:01\n1,user,b,9:00\n1,bot,c,9:01\n2,user,d,9:00": {"f:4: " + out + "line 2 has the same time", "2: u d"},
	} {
		if got := chatsIn(text); !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%q\ngot  %q\nwant %q", text, got, want)
		}
	}
}
