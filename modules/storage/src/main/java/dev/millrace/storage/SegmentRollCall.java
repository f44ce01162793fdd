package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.util.List;

/** The check at start that each segment's file is there, and long enough. It blocks, and reads no data. */
final class SegmentRollCall {
    private SegmentRollCall() {}

    /** Before anything is appended, so that nothing is added to a file that has lost its end. */
    static void take(Disk disk, LogTable logs) {
        for (PartitionLog log : logs.all()) {
            for (Segment segment : List.copyOf(log.segments())) {
                long size = sizeOf(disk, segment);
                if (size < segment.lengthBytes()) {
                    String evidence = "it has " + size + " bytes, and should have " + segment.lengthBytes();
                    log.seal(segment);
                    var flaw = new Flaw(segment, segment.baseOffset(), size, Flaw.Kind.ABSENT, evidence);
                    logs.damage().suspect(log, flaw, Damage.FoundBy.START);
                }
            }
        }
    }

    private static long sizeOf(Disk disk, Segment segment) {
        try (DiskFile file = disk.open(segment.file(), Disk.Mode.READ)) {
            return file.size();
        } catch (IOException missingOrUnreadable) {
            return 0;
        }
    }
}
