package dev.millrace.storage.cleaner;

import static dev.millrace.storage.cleaner.CleanedStore.NEVER;
import static dev.millrace.storage.cleaner.CleanedStore.USERS;
import static dev.millrace.storage.cleaner.CleanedStore.compacting;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.records.Codec;
import dev.millrace.storage.Log;
import dev.millrace.storage.LogPolicy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code -Dmillrace.seeds=5000} runs more seeds. */
class CleanerModelTest {
    private static final LogPolicy POLICY = compacting(0, 0, NEVER, 200);

    @Test
    @Tag("A31")
    void withATinyKeyMapALogAlwaysHasItsLiveRecordsAndInTheEndNoOthers() {
        long overflows = 0;
        for (long seed = 0; seed < Long.getLong("millrace.seeds", 20); seed++) {
            try {
                overflows += new Run(seed).play();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertThat(overflows).isPositive();
    }

    private static final class Run {
        private final SplittableRandom random;
        private final CleanerSettings settings;
        private final CleanedStore node;
        private final int keys;

        /** By offset. */
        private final List<String> written = new ArrayList<>();

        Run(long seed) {
            random = new SplittableRandom(seed);
            settings = new CleanerSettings(true, 1L << random.nextInt(18, 25), random.nextInt(6_000), 10);
            node = new CleanedStore(seed, settings);
            keys = 1 << random.nextInt(2, 9);
            log().setPolicy(POLICY);
        }

        long play() {
            for (int move = 0; move < 40; move++) {
                switch (random.nextInt(12)) {
                    case 0 -> cutPower();
                    case 1 ->
                        log().deleteBefore(random.nextLong(log().start(), (3 * log().start() + log().end()) / 4 + 1));
                    case 2, 3 -> log().setRemovalBound(log().cleanedEnd());
                    default -> write();
                }
                node.sim.runFor(random.nextInt(150));
                checkNothingIsLostOrBack();
            }
            node.awaitClean(USERS);
            log().setRemovalBound(log().end());
            List<String> values = latest(retained()).stream()
                    .filter(record -> record.contains("="))
                    .toList();
            for (int wait = 0; wait < 200 && !node.records(USERS).equals(values); wait++) {
                node.sim.runFor(500);
            }
            assertThat(node.records(USERS)).isEqualTo(values);
            assertThat(node.passes("failed")).isZero();
            return node.meter("overflows");
        }

        private void write() {
            for (int batches = random.nextInt(1, 5); batches > 0; batches--) {
                List<String> records = IntStream.range(0, 1 << random.nextInt(5))
                        .mapToObj(i -> randomKey() + (random.nextInt(5) == 0 ? "" : "=" + random.nextInt()))
                        .toList();
                List<Codec> codecs = List.of(Codec.values());
                node.commit(USERS, node.batch(codecs.get(random.nextInt(codecs.size())), records));
                records.forEach(record -> written.add(written.size() + ":" + record));
            }
        }

        private String randomKey() {
            int key = random.nextInt(keys);
            return "k".repeat(key % 7 == 0 ? 70 : 1) + key;
        }

        private void cutPower() {
            node.sync();
            node.cutPowerAndReopen(settings);
            log().setPolicy(POLICY);
            log().rememberHighWatermark(log().end());
        }

        /** A pass may swap between two reads, which a reader of the log meets too. */
        private void checkNothingIsLostOrBack() {
            List<String> found = node.records(USERS);
            List<String> expected = latest(retained());
            assertThat(Set.copyOf(written).containsAll(found)).isTrue();
            // Only a tombstone that every replica has cleaned past may be missing, and then with all of its key.
            var missing = new ArrayList<>(expected);
            missing.removeAll(Set.copyOf(found));
            assertThat(missing).noneMatch(record -> record.contains("=") || offsetOf(record) >= log().removalBound());
            assertThat(Set.copyOf(expected).containsAll(latest(found))).isTrue();
        }

        private List<String> retained() {
            return written.subList((int) log().start(), written.size());
        }

        private Log log() {
            return node.log(USERS);
        }

        private static List<String> latest(List<String> records) {
            Map<String, String> byKey = new HashMap<>();
            records.forEach(record -> byKey.put(keyOf(record), record));
            return records.stream()
                    .filter(record -> record.equals(byKey.get(keyOf(record))))
                    .toList();
        }

        private static String keyOf(String record) {
            int end = record.indexOf('=');
            return record.substring(record.indexOf(':') + 1, end < 0 ? record.length() : end);
        }

        private static long offsetOf(String record) {
            return Long.parseLong(record.substring(0, record.indexOf(':')));
        }
    }
}
