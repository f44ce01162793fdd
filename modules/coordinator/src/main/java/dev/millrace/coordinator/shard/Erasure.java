package dev.millrace.coordinator.shard;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.stored.Baseline;
import dev.millrace.coordinator.stored.GroupRecords;
import dev.millrace.coordinator.stored.GroupRecords.Emptied;
import dev.millrace.coordinator.stored.LongWrite;
import dev.millrace.coordinator.stored.Pages;
import dev.millrace.coordinator.stored.StoredOffset;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/**
 * Deletes every record of a group that has no members, and whose calls are being held. The record that names the group
 * goes last, so a large group whose erasure is cut short can still be found.
 */
final class Erasure {
    private final Shard shard;
    private final String name;
    private final Consumer<Failure> onFailure;
    private final Runnable onErased;
    private final LongWrite deletions;
    private final Iterator<ByteString> prefixes;

    Erasure(Shard shard, String name, Consumer<Failure> onFailure, Runnable onErased) {
        this.shard = shard;
        this.name = name;
        this.onFailure = onFailure;
        this.onErased = onErased;
        this.deletions = new LongWrite(shard.table());
        this.prefixes = List.of(StoredOffset.prefix(name), Baseline.prefix(name), GroupRecords.statePrefix(name))
                .iterator();
    }

    void start() {
        shard.forget(name, ErrorCode.UNKNOWN_MEMBER.because("the group has been deleted; join again"));
        eraseNextRange();
    }

    private void eraseNextRange() {
        if (!prefixes.hasNext()) {
            deletions.delete(Emptied.key(name));
            deletions.delete(GroupRecords.known(name).key());
            deletions.finish(onFailure, onErased);
            return;
        }
        Pages.Reader deleteAll = (page, next) -> {
            page.forEach(entry -> deletions.delete(entry.key()));
            next.run();
        };
        Pages.read(
                shard.table(),
                prefixes.next(),
                deleteAll,
                failure -> onFailure.accept(deletions.outcomeOf(failure)),
                this::eraseNextRange);
    }
}
