package dev.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code -Dmillrace.seeds=5000} runs more seeds. */
class StoreModelTest {
    @Test
    @Tag("A21")
    @Tag("A22")
    @Tag("A24")
    void keepsAllThatItReportedSyncedAndAnswersLikeTheModel() {
        var seen = new TreeMap<String, Integer>();
        for (long seed = 0; seed < Long.getLong("millrace.seeds", 60); seed++) {
            try {
                new ModelRun(seed, seen).run();
            } catch (IOException | AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertThat(seen)
                .hasSize(12)
                .allSatisfy((event, times) -> assertThat(times).as(event).isPositive());
    }
}
