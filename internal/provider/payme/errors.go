package payme

import (
	"encoding/json"
	"strconv"

	"github.com/tillwire/tillwire/internal/provider"
)

const (
	codeNotPost      = -32300
	codeNotJSON      = -32700
	codeBadRequest   = -32600
	codeNoMethod     = -32601
	codeUnauthorized = -32504
	codeInternal     = -32400

	codeWrongAmount   = -31001
	codeNoTransaction = -31003
	codeDelivered     = -31007
	codeForbidden     = -31008

	// The merchant picks its account errors from -31099 to -31050.
	codeNoOrder     = -31050
	codeOrderClosed = -31051
	codeOrderHeld   = -31099

	// SetFiscalData has its own.
	codeNoReceipt = -32001
	codeBadParams = -32602
)

// A localized holds a message as the payer may see it.
type localized struct {
	Uz string `json:"uz"`
	Ru string `json:"ru"`
	En string `json:"en"`
}

var messages = map[int]localized{
	codeNotPost:       {"So‘rov POST usulida yuborilishi kerak", "Запрос должен быть отправлен методом POST", "The request must be a POST"},
	codeNotJSON:       {"So‘rov JSON formatida emas", "Запрос не в формате JSON", "The request is not JSON"},
	codeBadRequest:    {"So‘rov maydoni yo‘q yoki noto‘g‘ri", "Поле запроса отсутствует или неверно", "A field is missing or of the wrong type"},
	codeNoMethod:      {"Bunday metod yo‘q", "Такого метода нет", "There is no such method"},
	codeUnauthorized:  {"Ruxsat berilmagan", "Доступ запрещён", "Access is denied"},
	codeInternal:      {"Xizmat vaqtincha ishlamayapti", "Сервис временно недоступен", "The service is unavailable for now"},
	codeWrongAmount:   {"Summa buyurtma summasiga teng emas", "Сумма не совпадает с суммой заказа", "The amount is not the order's"},
	codeNoTransaction: {"Tranzaksiya topilmadi", "Транзакция не найдена", "The transaction was not found"},
	codeDelivered:     {"Buyurtma bajarilgan, to‘lov qaytarilmaydi", "Заказ выполнен, возврат невозможен", "The order is delivered and cannot be refunded"},
	codeForbidden:     {"Tranzaksiya holati bunga yo‘l qo‘ymaydi", "Состояние транзакции этого не допускает", "The transaction's state does not allow this"},
	codeNoOrder:       {"Buyurtma topilmadi", "Заказ не найден", "The order was not found"},
	codeOrderClosed:   {"Buyurtma to‘langan yoki bekor qilingan", "Заказ уже оплачен или отменён", "The order is already paid or cancelled"},
	codeOrderHeld:     {"Buyurtma uchun boshqa to‘lov ketmoqda", "Заказ уже оплачивается", "Another payment for the order is under way"},
}

// A failure is a JSON-RPC error. It is an error in Go too, and any other error means that there is no reply.
type failure struct {
	Code    int             `json:"code"`
	Message json.RawMessage `json:"message"`
	Data    string          `json:"data,omitempty"`
}

func (f *failure) Error() string { return "error " + strconv.Itoa(f.Code) }

func (f *failure) reply() provider.Reply {
	body, _ := json.Marshal(f) // its message is JSON that this package made
	return provider.Reply{Body: body, Code: f.Code}
}

func fail(code int, data string) *failure {
	message, _ := json.Marshal(messages[code]) // strings always encode
	return &failure{Code: code, Message: message, Data: data}
}

// failPlainly is for SetFiscalData, whose messages are plain strings.
func failPlainly(code int, text string) *failure {
	message, _ := json.Marshal(text) // a string always encodes
	return &failure{Code: code, Message: message}
}
