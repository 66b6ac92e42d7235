// Times as people type them, for the server's and the client's command lines.

#pragma once

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"

namespace oncepay {

// By the system's rules, which its updates keep current. The standard library's are frozen at
// install, and serve a machine that lacks the zone or has older rules still.
class Zone {
 public:
  // Takes a name such as Asia/Tokyo, in any letter case.
  static absl::StatusOr<Zone> Named(std::string_view name) {
    name = absl::StripAsciiWhitespace(name);
    Zone zone;
    if (absl::EqualsIgnoreCase(name, "UTC")) return zone;
    zone.name_ = name;
    const std::chrono::tzdb& bundled = std::chrono::get_tzdb();
    const auto look_among = [&](const auto& entries) {
      for (const auto& entry : entries) {
        if (!absl::EqualsIgnoreCase(entry.name(), name)) continue;
        zone.name_ = entry.name();
        zone.bundled_ = bundled.locate_zone(entry.name());
      }
    };
    look_among(bundled.zones);
    look_among(bundled.links);
    if (zone.bundled_ != nullptr && SystemIsOlderThan(bundled.version)) return zone;
    // Abseil would also take a path, or "localtime".
    if (!name.empty() && absl::ascii_isupper(zone.name_.front()) && !absl::StrContains(name, '.') &&
        absl::LoadTimeZone(zone.name_, &zone.system_))
      zone.bundled_ = nullptr;
    else if (zone.bundled_ == nullptr)
      return absl::InvalidArgumentError("--time-zone must be a name such as UTC or Europe/Berlin");
    return zone;
  }

  Zone() = default;
  std::string_view name() const { return name_; }

  // Of a time that a change of the clocks repeats, the first; of one that it skips, the change.
  absl::Time At(absl::CivilSecond civil) const {
    if (bundled_ == nullptr) return absl::FromCivil(civil, system_);
    const std::chrono::local_seconds local{std::chrono::seconds(civil - absl::CivilSecond(1970))};
    return absl::FromUnixSeconds(
        bundled_->to_sys(local, std::chrono::choose::earliest).time_since_epoch().count());
  }

  // By default as RFC 3339, to the second.
  std::string Format(absl::Time time, std::string_view format = "") const {
    if (format.empty()) format = name_ == "UTC" ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%dT%H:%M:%S%Ez";
    if (bundled_ == nullptr) return absl::FormatTime(format, time, system_);
    const std::chrono::sys_seconds moment{std::chrono::seconds(absl::ToUnixSeconds(time))};
    return absl::FormatTime(
        format, time,
        absl::FixedTimeZone(static_cast<int>(bundled_->get_info(moment).offset.count())));
  }

 private:
  // False if the system does not name its version.
  static bool SystemIsOlderThan(const std::string& version) {
    const std::string_view directory = absl::NullSafeStringView(std::getenv("TZDIR"));
    std::ifstream rules(
        absl::StrCat(directory.empty() ? "/usr/share/zoneinfo" : directory, "/tzdata.zi"));
    std::string heading;
    std::getline(rules, heading);
    return heading.starts_with("# version 2") && heading < "# version " + version;
  }

  std::string name_ = "UTC";
  absl::TimeZone system_;
  // Null where `system_` holds.
  const std::chrono::time_zone* bundled_ = nullptr;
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
