package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DestinationTest {
    private static final Instant NOW = Instant.parse("2026-03-10T12:00:00Z");

    @ParameterizedTest
    @CsvSource({
        "90s, 2026-03-10T11:58:30Z",
        "1h30m, 2026-03-10T10:30:00Z",
        "7d, 2026-03-03T12:00:00Z",
        "1d1s, 2026-03-09T11:59:59Z",
        "999999d, 1970-01-01T00:00:00Z"
    })
    void aSpanCountsBackFromNow(String span, Instant expected) {
        assertThat(Destination.ago("--ago", span, NOW)).isEqualTo(new Destination.Time(expected));
    }

    @ParameterizedTest
    @ValueSource(strings = {"2026-03-10T12:00Z", "2026-03-10T13:00:00.000+01:00"})
    void aTimeIsReadInItsOwnZone(String time) {
        assertThat(Destination.to(time)).isEqualTo(new Destination.Time(NOW));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1", "2026-03-10T12:00", "+999999999-01-01T00:00Z", "1m1h", "99999999999999999999"})
    void anythingElseIsMisuse(String text) {
        assertThatThrownBy(() -> Destination.to(text)).isInstanceOf(Misuse.class);
        assertThatThrownBy(() -> Destination.ago("--ago", text, NOW)).isInstanceOf(Misuse.class);
    }
}
