// The full names of the methods that take a key. Stored key hashes depend on them.
#pragma once

#include <array>
#include <string_view>

namespace oncepay {

inline constexpr std::string_view kCreatePayment = "/payments.v1.PaymentService/CreatePayment";
inline constexpr std::string_view kConfirmPayment = "/payments.v1.PaymentService/ConfirmPayment";
inline constexpr std::string_view kCapturePayment = "/payments.v1.PaymentService/CapturePayment";
inline constexpr std::string_view kCancelPayment = "/payments.v1.PaymentService/CancelPayment";
inline constexpr std::string_view kCreateRefund = "/payments.v1.PaymentService/CreateRefund";
inline constexpr std::string_view kRedactPayment = "/payments.v1.PaymentService/RedactPayment";
inline constexpr std::string_view kDeleteSavedMethod =
    "/payments.v1.SavedMethodService/DeleteSavedMethod";
inline constexpr std::string_view kCreateOrder = "/payments.v1.OrderService/CreateOrder";

inline constexpr std::string_view kCreateWebhookEndpoint =
    "/payments.v1.WebhookService/CreateWebhookEndpoint";
inline constexpr std::string_view kDeleteWebhookEndpoint =
    "/payments.v1.WebhookService/DeleteWebhookEndpoint";
inline constexpr std::string_view kRotateWebhookSecret =
    "/payments.v1.WebhookService/RotateWebhookSecret";
inline constexpr std::string_view kPauseWebhookEndpoint =
    "/payments.v1.WebhookService/PauseWebhookEndpoint";
inline constexpr std::string_view kResumeWebhookEndpoint =
    "/payments.v1.WebhookService/ResumeWebhookEndpoint";

inline constexpr std::string_view kRetryOperation = "/payments.v1.OperatorService/RetryOperation";
inline constexpr std::string_view kResolveOperation =
    "/payments.v1.OperatorService/ResolveOperation";
inline constexpr std::string_view kCloseDiscrepancy =
    "/payments.v1.OperatorService/CloseDiscrepancy";

inline constexpr std::array kKeyedMethods = {
    kCreatePayment,       kConfirmPayment,       kCapturePayment,        kCancelPayment,
    kCreateRefund,        kCreateOrder,          kCreateWebhookEndpoint, kDeleteWebhookEndpoint,
    kRotateWebhookSecret, kPauseWebhookEndpoint, kResumeWebhookEndpoint, kRedactPayment,
    kDeleteSavedMethod,   kRetryOperation,       kResolveOperation,      kCloseDiscrepancy};

}  // namespace oncepay
