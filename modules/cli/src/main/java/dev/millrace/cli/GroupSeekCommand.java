package dev.millrace.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.math.LongMath;
import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import dev.millrace.runtime.Text;
import java.io.IOException;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace group seek}. */
@Command(
        name = "seek",
        header = "Set where a group reads on.",
        description = "Give one of --to, --by and --ago. It moves every partition of the topics in which the group has "
                + "offsets, unless --topic names some. The group must have no members.",
        footerHeading = Main.EXAMPLES,
        footer = {
            "  millrace group seek billing --to start --dry-run",
            "  millrace group seek billing --ago 2h",
            "  millrace group seek billing --topic orders --partition 3 --by 1"
        })
final class GroupSeekCommand extends ClientCommand {
    @Parameters(paramLabel = "GROUP", description = "The group's name.")
    private String name = "";

    @Option(
            names = "--to",
            paramLabel = "WHERE",
            description = "start, end, an offset, or a time such as 2026-03-01T09:30Z.")
    private @Nullable String to;

    @Option(
            names = "--by",
            paramLabel = "RECORDS",
            description = "Forwards, or backwards if negative; at most to the start or the end.")
    private @Nullable Long by;

    @Option(names = "--ago", paramLabel = "SPAN", description = "To the time this long ago, such as 15m, 1h30m or 7d.")
    private @Nullable String ago;

    @Mixin
    private final PartitionOptions chosen = new PartitionOptions();

    @Option(names = "--dry-run", description = "Show the new offsets, and change nothing.")
    private boolean dryRun;

    GroupSeekCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        Destination destination = destination();
        chosen.check();
        try (Millrace client = cluster.connect()) {
            Admin admin = client.admin();
            Map<TopicPartition, Long> old = admin.groupOffsets(name).await();
            Map<TopicPartition, Long> moved = resolve(destination, partitions(admin, old), old, admin);
            if (dryRun) {
                warnIfLive(admin);
            } else {
                admin.setGroupOffsets(name, moved).await();
            }
            terminal.println(table(old, moved) + "\n\n" + (dryRun ? "Would set " : "Set ")
                    + Words.count(moved.size(), "offset") + " of group " + Text.quote(name)
                    + (old.isEmpty() ? ", which had none" : "")
                    + (destination instanceof Destination.Time at ? ", as of " + at.time() : "") + ".");
        }
    }

    private Destination destination() {
        if (Stream.of(to, by, ago).filter(Objects::nonNull).count() != 1) {
            throw new Misuse("Give exactly one of --to, --by and --ago.");
        } else if (to != null) {
            return Destination.to(to);
        }
        return ago != null ? Destination.ago("--ago", ago, Instant.now()) : new Destination.Shift(requireNonNull(by));
    }

    private List<TopicPartition> partitions(Admin admin, Map<TopicPartition, Long> old) {
        Collection<String> topics = chosen.topics.isEmpty()
                ? old.keySet().stream().map(TopicPartition::topic).distinct().toList()
                : chosen.topics;
        if (topics.isEmpty()) {
            throw new CommandFailure("Group " + Text.quote(name) + " has no offsets. To give it some, name a --topic.");
        }
        return topics.stream()
                .flatMap(topic -> PartitionOptions.in(topic, chosen.indexes, admin).stream())
                .toList();
    }

    private Map<TopicPartition, Long> resolve(
            Destination destination, List<TopicPartition> partitions, Map<TopicPartition, Long> old, Admin admin) {
        if (destination instanceof Destination.Start) {
            return admin.startOffsets(partitions).await();
        } else if (destination instanceof Destination.End) {
            return admin.endOffsets(partitions).await();
        } else if (destination instanceof Destination.Time at) {
            return admin.offsetsAt(partitions, at.time().toEpochMilli()).await();
        }
        Map<TopicPartition, Long> moved = new LinkedHashMap<>();
        for (Extent extent : Extent.of(partitions, admin)) {
            Long from = old.get(extent.partition());
            if (destination instanceof Destination.Offset exact) {
                moved.put(extent.partition(), extent.require(exact.offset(), "--to"));
            } else if (destination instanceof Destination.Shift shift && from != null) {
                moved.put(extent.partition(), extent.nearest(LongMath.saturatedAdd(from, shift.records())));
            }
        }
        if (moved.isEmpty()) {
            throw new CommandFailure("Group " + Text.quote(name) + " has no offset there to move --by. Use --to.");
        }
        return moved;
    }

    private void warnIfLive(Admin admin) {
        try {
            int members = admin.describeGroup(name).await().getMembersCount();
            if (members > 0) {
                terminal.report("The group has " + Words.count(members, "member")
                        + ". Without --dry-run, this is refused until all have stopped.");
            }
        } catch (MillraceException.UnknownGroup e) {
            // The seek would create it.
        }
    }

    private static Table table(Map<TopicPartition, Long> old, Map<TopicPartition, Long> moved) {
        Table table = new Table("TOPIC", "PARTITION", "OLD", "NEW", "CHANGE");
        moved.forEach((partition, offset) -> {
            Long before = old.get(partition);
            table.row(
                    partition.topic(),
                    partition.index(),
                    before == null ? Table.NONE : before,
                    offset,
                    before == null ? Table.NONE : Words.format("%+d", offset - before));
        });
        return table;
    }
}
