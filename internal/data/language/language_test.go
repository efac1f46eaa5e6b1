package language

import (
	"strings"
	"testing"
)

func TestDetect(t *testing.T) {
	for text, want := range map[string]string{
		"Where is my parcel?": "en",
		"Delivery failed yesterday because nobody opened, according to tracking information on a website of theirs": "en",
		"Ich habe mein Passwort vergessen":  "de",
		"Hola, quiero cambiar la dirección": "es",
		"Je n'ai pas reçu ma commande":      "fr",
		"Meu pedido não chegou":             "pt",
		"Il pacco non è arrivato":           "it",
		"iPhone 15 Proのケースはありますか":           "ja",
		"我的订单在哪里？":                          "zh",
		"주문을 취소하고 싶어요":                      "ko",
		"Ik heb mijn bestelling nog niet ontvangen en wil graag weten waar het pakket is":          "nl",
		"Nie otrzymałem jeszcze mojego zamówienia i chciałbym wiedzieć, gdzie jest paczka":         "pl",
		"Здравствуйте, я до сих пор не получил свой заказ и хотел бы узнать, что с ним происходит": "ru",
		"سلام، من هنوز سفارش خود را دریافت نکرده ام و می خواهم بدانم که بسته در کجا است":           "fa",
		"": "", "ok": "", "12345 👍": "", "\xff\xfe": "", "ORD-2291": "",
		strings.Repeat("予約", 1<<16) + "をお願いします": "zh", // only the start is read
	} {
		if got := Detect(text); got != want {
			t.Errorf("Detect(%.80q) = %q, want %q", text, got, want)
		}
	}
}

func TestEveryCandidateHasACode(t *testing.T) {
	for lang := range candidates.Whitelist {
		if lang.Iso6391() == "" && lang.String() != "Persian" {
			t.Errorf("%s has no code", lang)
		}
	}
}

func BenchmarkDetect(b *testing.B) {
	for name, text := range map[string]string{
		"common_words": "Hello, my parcel has not arrived and I would like to know where it is. ",
		"trigrams":     "Ik heb mijn bestelling nog niet ontvangen en wil graag weten waar het pakket is. ",
	} {
		text = strings.Repeat(text, 100)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Detect(text)
			}
		})
	}
}
