package dev.millrace.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import dev.millrace.client.TopicPartition;
import java.io.IOException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace topic trim}. */
@Command(
        name = "trim",
        header = "Delete a topic's oldest records.",
        description = "Give one of --before, --older-than and --all. It cannot be undone, and does not wait for "
                + "consumers that have yet to read the records: try --dry-run first.",
        footerHeading = Main.EXAMPLES,
        footer = {
            "  millrace topic trim orders --older-than 7d --dry-run",
            "  millrace topic trim orders --partition 3 --before 1500",
            "  millrace topic trim orders --all"
        })
final class TopicTrimCommand extends ClientCommand {
    @Parameters(paramLabel = "TOPIC", description = "The topic's name.")
    private String name = "";

    @Option(
            names = "--before",
            paramLabel = "WHERE",
            description = "An offset, which stays, or a time such as 2026-03-01T09:30Z.")
    private @Nullable String before;

    @Option(names = "--older-than", paramLabel = "SPAN", description = "An age, such as 15m, 1h30m or 7d.")
    private @Nullable String age;

    @Option(names = "--all", description = "Every record that is committed now.")
    private boolean all;

    @Option(
            names = {"-p", "--partition"},
            paramLabel = "INDEX",
            split = ",",
            description = "Default: all. With an offset, required if the topic has several.")
    private Set<Integer> indexes = new LinkedHashSet<>();

    @Option(names = "--dry-run", description = "Show the new starts, and delete nothing.")
    private boolean dryRun;

    TopicTrimCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        Destination destination = destination();
        indexes.forEach(index -> Misuse.unlessWithin("--partition", index, 0, Integer.MAX_VALUE));
        try (Millrace client = cluster.connect()) {
            Admin admin = client.admin();
            List<TopicPartition> partitions = PartitionOptions.in(name, indexes, admin);
            if (destination instanceof Destination.Offset && indexes.isEmpty() && partitions.size() > 1) {
                throw new Misuse("An offset means something else in each of the " + partitions.size()
                        + " partitions. Name those that you mean with --partition.");
            }
            List<Extent> extents = Extent.of(partitions, admin);
            Map<TopicPartition, Long> starts = resolve(destination, extents, admin);
            if (dryRun) {
                // Nothing lies before offset 0, but a topic that cannot be trimmed says so.
                admin.deleteRecords(Map.of(partitions.get(0), 0L)).await();
            } else {
                starts = admin.deleteRecords(starts).await();
            }
            show(extents, starts);
        }
    }

    private Destination destination() {
        if (Stream.of(before != null, age != null, all).filter(given -> given).count() != 1) {
            throw new Misuse("Give exactly one of --before, --older-than and --all.");
        } else if (before == null) {
            return age == null ? new Destination.End() : Destination.ago("--older-than", age, Instant.now());
        }
        Destination destination = Destination.before(before);
        if (destination instanceof Destination.Time at && at.time().isAfter(Instant.now())) {
            throw new Misuse("--before is " + at.time() + ", which is in the future. To delete everything, use --all.");
        }
        return destination;
    }

    /** Offsets, so that what is written from now on is safe however long the deletion takes. */
    private Map<TopicPartition, Long> resolve(Destination destination, List<Extent> extents, Admin admin) {
        if (destination instanceof Destination.Time at) {
            return startsAt(at.time(), extents, admin);
        }
        Map<TopicPartition, Long> starts = new LinkedHashMap<>();
        for (Extent extent : extents) {
            long wanted = destination instanceof Destination.Offset exact ? exact.offset() : extent.end();
            if (wanted > extent.end()) {
                throw new CommandFailure(extent.partition() + " ends at offset " + extent.end() + ", short of " + wanted
                        + ", so nothing was deleted. To delete everything, use --all.");
            }
            starts.put(extent.partition(), extent.nearest(wanted));
        }
        return starts;
    }

    /** Where no record has a timestamp, none is found at any time, and yet none is known to be old. */
    private Map<TopicPartition, Long> startsAt(Instant time, List<Extent> extents, Admin admin) {
        List<TopicPartition> partitions =
                extents.stream().map(Extent::partition).toList();
        Map<TopicPartition, Long> firstStamped = admin.offsetsAt(partitions, 0).await();
        Map<TopicPartition, Long> starts = new LinkedHashMap<>(
                admin.offsetsAt(partitions, time.toEpochMilli()).await());
        for (Extent extent : extents) {
            if (extent.start() < extent.end() && requireNonNull(firstStamped.get(extent.partition())) >= extent.end()) {
                terminal.report(extent.partition() + " has no record with a timestamp, and is left as it is.");
                starts.put(extent.partition(), extent.start());
            }
        }
        return starts;
    }

    private void show(List<Extent> extents, Map<TopicPartition, Long> starts) throws IOException {
        Table table = new Table("PARTITION", "OLD-START", "NEW-START", "END");
        long offsets = 0;
        for (Extent extent : extents) {
            long start = requireNonNull(starts.get(extent.partition()));
            table.row(extent.partition().index(), extent.start(), start, Math.max(start, extent.end()));
            offsets += start - extent.start();
        }
        terminal.println(table + "\n\n" + (dryRun ? "Would delete" : "Deleted") + " the records at "
                + Words.count(offsets, "offset") + " of " + name + ".");
    }
}
