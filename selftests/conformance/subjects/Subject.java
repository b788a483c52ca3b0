// SPDX-License-Identifier: GPL-2.0-only
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Java's subject. ../subject.py describes the commands, but for these:
 *
 * <pre>
 * finalizable N     churn N blocks that finalize() frees, and not a Cleaner
 * direct N          churn N direct buffers of that size
 * critical COMMAND  pass it to native_obey() inside a critical region of JNI
 * </pre>
 */
final class Subject {
    private static final Cleaner CLEANER = Cleaner.create();
    private static final List<byte[]> KEPT = new ArrayList<>();
    private static volatile Object last;

    private Subject() {
    }

    static native long blockNew(boolean canary);

    static native void blockFree(long block);

    static native void report(String word);

    static native void obey(String line);

    static native void obeyCritically(String line, byte[] array);

    private static final class Finalizable {
        private final long block = blockNew(false);

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            blockFree(block);
        }
    }

    private static Object block(boolean canary) {
        Object wrapper = new Object();
        long block = blockNew(canary);
        CLEANER.register(wrapper, () -> blockFree(block));
        return wrapper;
    }

    private static void repeat(String count, Runnable action) {
        for (int i = Integer.parseInt(count); i > 0; i--) {
            action.run();
        }
    }

    private static void sleep(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Thread worker(String blocks, long thenSleeps) {
        Thread thread = new Thread(() -> {
            repeat(blocks, () -> block(false));
            report("worked");
            sleep(thenSleeps);
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private static void threads(String count, String blocks) throws InterruptedException {
        List<Thread> workers = new ArrayList<>();
        repeat(count, () -> workers.add(worker(blocks, 0)));
        for (Thread thread : workers) {
            thread.join();
        }
    }

    private static void plant() {
        Object canary = block(true);
        System.gc();
        Reference.reachabilityFence(canary);
    }

    private static void run(String line) throws InterruptedException {
        String[] words = line.split(" ");
        switch (words[0]) {
            case "churn" -> repeat(words[1], () -> block(false));
            case "finalizable" -> repeat(words[1], () -> last = new Finalizable());
            case "direct" -> repeat(words[1], () -> last = ByteBuffer.allocateDirect(2 << 20));
            case "keep" -> repeat(words[1], () -> repeat("1024", () -> KEPT.add(new byte[1024])));
            case "critical" -> obeyCritically(line.substring(line.indexOf(' ') + 1), new byte[1]);
            case "threads" -> threads(words[1], words[2]);
            case "background" -> worker(words[1], Long.MAX_VALUE);
            case "plant" -> plant();
            case "turn", "stop", "generational" -> sleep(10);
            case "exit" -> System.exit(Integer.parseInt(words[1]));
            case "sleep" -> {
                report("sleeping");
                sleep(Long.MAX_VALUE);
            }
            default -> obey(line);
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        System.load(System.getenv("SUBJECT_NATIVE") + "/native-java.so");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        report("done");
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            run(line);
            report("done");
        }
    }
}
