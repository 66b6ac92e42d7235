// Times as people type them, for the server's and the client's command lines.

#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"

namespace oncepay {

// The standard library's zones, since it has them even on a machine that has none.
class Zone {
 public:
  // Takes a name such as Asia/Tokyo, in any letter case.
  static absl::StatusOr<Zone> Named(std::string_view name) {
    name = absl::StripAsciiWhitespace(name);
    if (absl::EqualsIgnoreCase(name, "UTC")) return Zone();
    const std::chrono::tzdb& known = std::chrono::get_tzdb();
    for (const auto& zone : known.zones) {
      if (absl::EqualsIgnoreCase(zone.name(), name)) return Zone(&zone, zone.name());
    }
    for (const auto& link : known.links) {
      if (absl::EqualsIgnoreCase(link.name(), name))
        return Zone(known.locate_zone(link.target()), link.name());
    }
    return absl::InvalidArgumentError("--time-zone must be a name such as UTC or Europe/Berlin");
  }

  Zone() = default;
  std::string_view name() const { return name_; }

  // Of a time that a change of the clocks repeats, the first; of one that it skips, the change.
  absl::Time At(absl::CivilSecond civil) const {
    const std::chrono::local_seconds local{std::chrono::seconds(civil - absl::CivilSecond(1970))};
    return absl::FromUnixSeconds(
        zone_ == nullptr
            ? local.time_since_epoch().count()
            : zone_->to_sys(local, std::chrono::choose::earliest).time_since_epoch().count());
  }

  // By default as RFC 3339, to the second.
  std::string Format(absl::Time time, std::string_view format = "") const {
    if (format.empty()) format = zone_ == nullptr ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%dT%H:%M:%S%Ez";
    if (zone_ == nullptr) return absl::FormatTime(format, time, absl::UTCTimeZone());
    const std::chrono::sys_seconds moment{std::chrono::seconds(absl::ToUnixSeconds(time))};
    return absl::FormatTime(
        format, time,
        absl::FixedTimeZone(static_cast<int>(zone_->get_info(moment).offset.count())));
  }

 private:
  Zone(const std::chrono::time_zone* zone, std::string_view name) : zone_(zone), name_(name) {}

  // Null for UTC.
  const std::chrono::time_zone* zone_ = nullptr;
  std::string_view name_ = "UTC";
};

// From its start, to before its end. Either may be open.
struct TimeRange {
  std::optional<absl::Time> start;
  std::optional<absl::Time> end;

  std::string Describe(const Zone& zone) const {
    return absl::StrCat("from ", start ? zone.Format(*start) : "the beginning",
                        end ? " to before " + zone.Format(*end) : " until now");
  }
};

// The whole of a month such as 2026-03 or of a day. An RFC 3339 time has a start but no end.
inline absl::StatusOr<TimeRange> ParsePeriod(std::string_view flag, std::string_view text,
                                             const Zone& zone) {
  text = absl::StripAsciiWhitespace(text);
  absl::Time time;
  const auto is = [&](std::string_view format) {
    // Without this, 26-03-03 would lie in the year 26.
    return text.find('-') == 4 && absl::ParseTime(format, text, &time, nullptr);
  };
  const auto whole = [&](auto civil) { return TimeRange{zone.At(civil), zone.At(civil + 1)}; };
  if (is(absl::RFC3339_full)) return TimeRange{time};
  if (is("%Y-%m-%d")) return whole(absl::ToCivilDay(time, absl::UTCTimeZone()));
  if (is("%Y-%m")) return whole(absl::ToCivilMonth(time, absl::UTCTimeZone()));
  return absl::InvalidArgumentError(absl::StrCat(
      flag,
      " must be a month, a day or a time, such as 2026-03, 2026-03-03 or 2026-03-03T09:30:00Z"));
}

// What --from, --to and --during say.
struct TypedRange {
  absl::StatusOr<TimeRange> In(const Zone& zone) const {
    if (!during.empty()) {
      absl::StatusOr<TimeRange> period = ParsePeriod("--during", during, zone);
      if (period.ok() && period->end && from.empty() && to.empty()) return period;
      return absl::InvalidArgumentError(
          "--during takes a month such as 2026-03 or a day such as 2026-03-03, and no other bound");
    }
    TimeRange range;
    for (const auto& [flag, text, bound] :
         {std::tuple("--from", &from, &range.start), std::tuple("--to", &to, &range.end)}) {
      if (text->empty()) continue;
      const absl::StatusOr<TimeRange> period = ParsePeriod(flag, *text, zone);
      if (!period.ok()) return period.status();
      *bound = period->start;
    }
    return range;
  }
  // The same, but it refuses a range that holds nothing.
  absl::StatusOr<TimeRange> NonEmptyIn(const Zone& zone) const {
    absl::StatusOr<TimeRange> range = In(zone);
    if (!range.ok() || !range->start || !range->end || range->start < range->end) return range;
    return absl::InvalidArgumentError(
        "--to is the first moment left out, so it must be later than --from; for a whole month or "
        "day, use --during");
  }

  std::string from;
  std::string to;
  std::string during;
};

}  // namespace oncepay
