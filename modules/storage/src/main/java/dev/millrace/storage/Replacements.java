package dev.millrace.storage;

import dev.millrace.storage.StoredDamage.Mending;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repairs segments by replacing them, a few at a time, since each takes room. On the loop. */
final class Replacements {
    private static final Logger LOG = LoggerFactory.getLogger(Replacements.class);
    private static final int OPEN_MAX = 4;

    /** One that has been given nothing for this long makes way for another. */
    private static final long STALLED_MS = 5_000;

    private final StoreParts parts;
    private final DamageTable table;
    private final RepairMeters meters;
    private final BiConsumer<Damage, IOException> onWriteFailed;
    private final List<Replacement> open = new ArrayList<>();

    Replacements(
            StoreParts parts, DamageTable table, RepairMeters meters, BiConsumer<Damage, IOException> onWriteFailed) {
        this.parts = parts;
        this.table = table;
        this.meters = meters;
        this.onWriteFailed = onWriteFailed;
    }

    /** If it can, the damage {@linkplain Damage#wanted wants} its whole segment from now on. */
    Mending begin(Damage damage, Segment segment) {
        table.setHopeless(damage, null);
        if (!damage.log.cleaning().isSettled(segment) || table.replacing(damage.log, segment) != null || !makeWay()) {
            return Mending.POSTPONED;
        }
        if (parts.space().rewriteRoomBytes() < segment.lengthBytes()) {
            onWriteFailed.accept(damage, new IOException("the disk is too full"));
            return Mending.POSTPONED;
        }
        var replacement = new Replacement(damage.log, segment, parts);
        open.add(replacement);
        damage.replaceBy(replacement);
        return Mending.PROGRESS;
    }

    /** The copy's memory is in use until the callback runs, which may be at once. */
    void extend(Damage damage, Replacement replacement, Copy.Good copy, boolean isOwn, Consumer<Mending> callback) {
        Replacement.Piece piece = replacement.pieceOf(copy.batches().nioBuffer().slice());
        if (piece.isEmpty()) {
            callback.accept(Mending.UNFIT);
        } else if (!isOwn && !replacement.admit(piece, copy.provenance())) {
            callback.accept(Mending.OUT_OF_STEP);
        } else {
            damage.askForMore();
            replacement.write(piece, () -> callback.accept(onWritten(damage, replacement)), failure -> {
                onWriteFailed.accept(damage, failure);
                callback.accept(Mending.POSTPONED);
            });
        }
    }

    private Mending onWritten(Damage damage, Replacement replacement) {
        if (replacement.isOver()) {
            replacement.abandon();
            return Mending.POSTPONED;
        }
        table.setHopeless(damage, null);
        if (replacement.isComplete()) {
            if (!replacement.swapIn()) {
                return Mending.POSTPONED;
            }
            meters.recordReplaced();
            LOG.info(
                    "A new file has taken the place of the damaged {}",
                    damage.flaw.segment().file());
        }
        return Mending.PROGRESS;
    }

    private boolean makeWay() {
        open.stream().filter(Replacement::isOver).forEach(Replacement::abandon);
        open.removeIf(Replacement::isOver);
        if (open.size() == OPEN_MAX) {
            open.stream().filter(each -> each.hasWaited(STALLED_MS)).findFirst().ifPresent(Replacement::abandon);
            open.removeIf(Replacement::isOver);
        }
        return open.size() < OPEN_MAX;
    }
}
