package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An interrupt closes the file that its thread is reading, for every other reader too. */
class InterruptsTest {
    @Test
    @Tag("A27")
    void nothingBetweenACallAndTheDiskCanInterruptAnotherThread() {
        List<String> modules = Stream.of("grpc", "kafka", "service", "broker", "storage", "runtime.real")
                .map(module -> "dev.millrace." + module)
                .toList();

        Stream<String> callers = new ClassFileImporter()
                .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS).importPackages(modules).stream()
                        .flatMap(type -> type.getAccessesFromSelf().stream())
                        .filter(InterruptsTest::mayInterrupt)
                        .map(access -> access.getOriginOwner().getSimpleName() + " " + access.getName());

        // The first two restore their own thread's flag as they close. The third cancels timers, with false.
        assertThat(callers)
                .containsExactlyInAnyOrder("GrpcServer interrupt", "ThreadWorker interrupt", "NettyLoop cancel");
    }

    private static boolean mayInterrupt(JavaAccess<?> access) {
        JavaClass target = access.getTargetOwner();
        return switch (access.getName()) {
            case "interrupt" -> target.isAssignableTo(Thread.class) || target.isAssignableTo(ThreadGroup.class);
            case "cancel" -> target.isAssignableTo(Future.class);
            case "shutdownNow", "invokeAll", "invokeAny" -> target.isAssignableTo(ExecutorService.class);
            default -> false;
        };
    }
}
