package dev.millrace.chaos.sim;

import dev.millrace.broker.BrokerSettings;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.storage.StoreSettings;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Which nodes a cluster has, by id, and the settings that they work with. A node in both lists has both roles. */
public record Shape(
        List<Integer> voters,
        List<Integer> brokers,
        StoreSettings store,
        long snapshotAfterBytes,
        ControllerSettings controller,
        BrokerSettings broker,
        CleanerSettings cleaner,
        GroupSettings groups) {
    /** The least that a topic may ask for. */
    static final int SEGMENT_BYTES = 1 << 20;

    private static final int FIRST_CONTROLLER_ID = 101;
    private static final StoreSettings SMALL_STORE = new StoreSettings(1 << 20, 1 << 20, SEGMENT_BYTES, 5_000, 0);

    /** With default settings for the rest. */
    public Shape(List<Integer> voters, List<Integer> brokers, StoreSettings store, long snapshotAfterBytes) {
        this(
                voters,
                brokers,
                store,
                snapshotAfterBytes,
                ControllerSettings.DEFAULTS,
                BrokerSettings.DEFAULTS,
                CleanerSettings.DEFAULTS,
                GroupSettings.DEFAULTS);
    }

    /** Nodes 1 to {@code count}, each a voter and a broker. */
    public static Shape combined(int count) {
        return new Shape(ids(1, count), ids(1, count), SMALL_STORE, 1 << 20);
    }

    /** Brokers from 1, and voters from 101. */
    public static Shape separate(int voters, int brokers) {
        return new Shape(ids(FIRST_CONTROLLER_ID, voters), ids(1, brokers), SMALL_STORE, 1 << 20);
    }

    /** Small enough that a short run wraps the journal, outgrows the cache, and leaves nodes behind a snapshot. */
    public static Shape random(RandomGenerator random) {
        int voters = List.of(1, 3, 3, 3, 5).get(random.nextInt(5));
        Shape roles = random.nextBoolean() ? combined(voters) : separate(voters, random.nextInt(2, 6));
        var store = new StoreSettings(
                (32 << 10) << random.nextInt(7),
                (32 << 10) << random.nextInt(7),
                SEGMENT_BYTES,
                200L << random.nextInt(7),
                random.nextInt(8) == 0 ? 0 : (512L << 10) << random.nextInt(5));
        if (random.nextBoolean()) {
            store = store.withBypassBytes(128 << random.nextInt(8));
        }
        var usual = ControllerSettings.DEFAULTS;
        var controller = new ControllerSettings(
                usual.heartbeatMs(),
                usual.leaseMs(),
                random.nextInt(4) == 0 ? 0 : 500L << random.nextInt(5),
                Map.of(Settings.OFFSETS_PARTITIONS.key(), Integer.toString(random.nextInt(1, 4))));
        var broker =
                new BrokerSettings(500L << random.nextInt(4), 250L << random.nextInt(8), 250L << random.nextInt(4));
        return new Shape(
                roles.voters,
                roles.brokers,
                store,
                512L << random.nextInt(6),
                controller,
                broker,
                randomCleaner(random),
                randomGroups(random));
    }

    /** At the least, its map holds eight keys, and a pass takes many steps. */
    private static CleanerSettings randomCleaner(RandomGenerator random) {
        return new CleanerSettings(
                true, (1L << 20) << random.nextInt(7), 3_072L << (2 * random.nextInt(3)), 50L << random.nextInt(4));
    }

    /** Sessions end within a run. Offsets are looked over for expiry, and outlast every jump of the wall clock. */
    private static GroupSettings randomGroups(RandomGenerator random) {
        var usual = GroupSettings.DEFAULTS;
        int sessionMs = Seat.TIMEOUT_MS_MAX >> random.nextInt(2);
        return new GroupSettings(
                usual.sessionTimeoutMsMin(),
                usual.sessionTimeoutMsMax(),
                sessionMs,
                sessionMs / 4,
                random.nextInt(4) == 0 ? 300 : 0,
                usual.membersMax(),
                usual.metadataBytesMax(),
                TimeUnit.DAYS.toMillis(1_000),
                2_000L << random.nextInt(4));
    }

    private static List<Integer> ids(int first, int count) {
        return IntStream.range(first, first + count).boxed().toList();
    }
}
