package dev.millrace.chaos.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.chaos.history.Anomaly.Kind;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The checker tells what retention and compaction may remove from what they may not. */
class RemovalHistoryTest {
    private static final Keying ONE_KEY = new Keying(1, Integer.MAX_VALUE);

    private long nowMs;
    private final List<Anomaly> anomalies = new ArrayList<>();
    private final History history = new History(() -> nowMs, anomalies::add);
    private final Partition table = history.partition("table-0");
    private final Retention retention = table.retention();
    private final Compaction compaction = table.keyBy(ONE_KEY);
    private final Sender producer = table.orderedSender("producer");
    private final Sender elsewhere = history.partition("other-0").orderedSender("producer");
    private long end;

    private int send(boolean tombstone) {
        while (ONE_KEY.isTombstone(history.sentCount()) != tombstone) {
            history.failed(elsewhere.send());
        }
        return producer.send();
    }

    private int write(boolean tombstone) {
        int value = send(tombstone);
        history.succeeded(value, end++);
        return value;
    }

    private int put() {
        return write(false);
    }

    private int delete() {
        return write(true);
    }

    private void assertFound(Kind... kinds) {
        assertThat(anomalies).extracting(Anomaly::kind).containsExactly(kinds);
    }

    @Test
    void recordsMayGoOnceTheyAreOldOrCalledFor() {
        retention.allowAfter(100);
        put();
        nowMs = 100;
        put();
        retention.told("admin", 1, 0);
        retention.allowBelow(2);
        retention.told("admin", 2, 1);
        history.finish();
        assertFound();
    }

    @Test
    void aYoungRecordMayGoOnlyByAWrongClock() {
        retention.allowAfter(100);
        put();
        put();
        nowMs = 99;
        retention.found("node1", 1);
        history.allowClockError(1);
        retention.found("node1", 2);
        assertFound(Kind.DELETED_EARLY);
    }

    @Test
    void aStartMayBeOldOnlyIfItWasAskedForEarlier() {
        retention.allowBelow(5);
        retention.told("admin", 5, 0);
        retention.told("slow admin", 0, 0);
        assertFound();
        retention.told("admin", 4, retention.promisedStart());
        assertFound(Kind.START_WENT_BACK);
    }

    @Test
    void overwrittenValuesAndOldTombstonesMayGo() {
        compaction.allow(10, 100);
        put();
        put();
        delete();
        nowMs = 100;
        table.cursorAtRest("disk").passTo(end);
        history.finish();
        assertFound();
    }

    @Test
    void nothingMayGoUnlessTheTopicIsCompacted() {
        put();
        table.cursor("consumer").read(1, put());
        assertFound(Kind.SKIPPED);
    }

    @Test
    void nothingMayGoWithinTheLag() {
        compaction.allow(10, 100);
        put();
        table.cursor("consumer").read(1, put());
        assertFound(Kind.COMPACTED_EARLY);
    }

    @Test
    void theLastValueMayNotGoForAWriteThatIsThenRefused() {
        compaction.allow(0, 0);
        put();
        int doubtful = send(false);
        table.cursor("consumer").passTo(1);
        assertFound();
        history.failed(doubtful);
        history.finish();
        assertFound(Kind.LAST_VALUE_LOST, Kind.UNSEEN);
    }

    @Test
    void aTombstoneStaysItsTime() {
        compaction.allow(0, 100);
        put();
        delete();
        nowMs = 99;
        table.cursor("consumer").passTo(end);
        assertFound(Kind.TOMBSTONE_GONE_EARLY);
    }

    @Test
    void onlyASlowReaderMayMissTheTombstoneOfAValueThatItRead() {
        compaction.allow(0, 100);
        int value = put();
        delete();
        Cursor slow = table.cursor("slow");
        slow.read(0, value);
        nowMs = 100;
        slow.passTo(end);
        assertFound();

        Cursor quick = table.cursor("quick");
        quick.read(0, value);
        quick.passTo(end);
        assertFound(Kind.KEY_CAME_BACK);
    }

    @Test
    void noReplicaHoldsAValueWithoutItsTombstone() {
        compaction.allow(0, 0);
        int value = put();
        delete();
        Cursor disk = table.cursorAtRest("disk");
        disk.read(0, value);
        disk.passTo(end);
        assertFound(Kind.KEY_CAME_BACK);
    }
}
