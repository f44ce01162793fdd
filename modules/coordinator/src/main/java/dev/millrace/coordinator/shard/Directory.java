package dev.millrace.coordinator.shard;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.coordinator.stored.GroupRecords;
import dev.millrace.coordinator.stored.GroupRecords.Emptied;
import dev.millrace.coordinator.stored.Pages;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lists, describes and deletes groups, whether they are on the heap or only in the store. */
final class Directory {
    private static final Logger LOG = LoggerFactory.getLogger(Directory.class);

    private static final int LISTED_GROUPS_MAX = 500_000;

    private Directory() {}

    static void list(Shards shards, Consumer<Result<List<GroupListing>>> callback) {
        SortedMap<String, GroupListing> byName = new TreeMap<>();
        Callbacks.forEach(
                shards.led(),
                (partition, done) -> shards.at(partition, incomplete(done), shard -> list(shard, byName, done)),
                outcome -> outcome.ifPresentOrElse(
                        Callbacks.failing(callback), () -> callback.accept(Result.ok(List.copyOf(byName.values())))));
    }

    static void describe(Shard shard, String name, Consumer<Result<GroupDescription>> callback) {
        Group group = shard.liveGroup(name);
        if (group == null) {
            find(
                    shard,
                    name,
                    found -> callback.accept(
                            found.map(empty -> new GroupDescription(empty.listing(), empty.epoch(), "", List.of()))));
        } else {
            Result<GroupDescription> described = Result.ok(group.describe());
            shard.write(name, List.of(), Callbacks.failing(callback), () -> callback.accept(described));
        }
    }

    static void delete(Shard shard, String name, Consumer<Result<GroupListing>> callback) {
        if (shard.liveGroup(name) != null) {
            callback.accept(notEmpty(name, "it can be deleted").asResult());
            return;
        }
        Consumer<Result<GroupListing>> done = shard.holdUntil(name, callback);
        Consumer<Failure> onFailure = Callbacks.failing(done);
        find(
                shard,
                name,
                Callbacks.split(
                        onFailure,
                        empty -> new Erasure(shard, name, onFailure, () -> {
                                    LOG.info("Deleted group {} and its offsets, as asked", Text.quote(name));
                                    done.accept(Result.ok(empty.listing()));
                                })
                                .start()));
    }

    /** Fails if there is no such group. */
    static void find(Shard shard, String name, Consumer<Result<Emptied>> callback) {
        ByteString known = GroupRecords.known(name).key();
        Function<Map<ByteString, ByteString>, Result<Emptied>> read = found -> found.containsKey(known)
                ? Result.ok(Emptied.among(found, name))
                : ErrorCode.UNKNOWN_GROUP
                        .because("there is no group " + Text.quote(name))
                        .asResult();
        shard.table().get(List.of(known, Emptied.key(name)), found -> callback.accept(found.flatMap(read)));
    }

    static Failure notEmpty(String name, String afterwards) {
        return ErrorCode.GROUP_NOT_EMPTY.because(
                "group " + Text.quote(name) + " has members; stop them, and then " + afterwards);
    }

    private static void list(Shard shard, Map<String, GroupListing> byName, Consumer<Optional<Failure>> done) {
        Pages.Reader add = (page, next) -> {
            if (byName.size() + page.size() > LISTED_GROUPS_MAX) {
                done.accept(Optional.of(ErrorCode.INVALID_REQUEST.because("a node lists at most " + LISTED_GROUPS_MAX
                        + " groups, and this one has more; lower offsets.retention.minutes, or add brokers")));
                return;
            }
            List<String> names = page.stream().map(GroupRecords::groupOf).toList();
            shard.table().get(names.stream().map(Emptied::key).toList(), Callbacks.split(incomplete(done), found -> {
                for (String name : names) {
                    Group group = shard.liveGroup(name);
                    byName.put(name, group == null ? Emptied.among(found, name).listing() : group.listing());
                }
                next.run();
            }));
        };
        Pages.read(shard.table(), GroupRecords.KNOWN, add, incomplete(done), () -> done.accept(Optional.empty()));
    }

    /** A list is asked of a node and not of a coordinator, so whatever the cause, the cure is to ask it again. */
    private static Consumer<Failure> incomplete(Consumer<Optional<Failure>> done) {
        return failure -> done.accept(Optional.of(ErrorCode.COORDINATOR_LOADING.because(failure.message())));
    }
}
