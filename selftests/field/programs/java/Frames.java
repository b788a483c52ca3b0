// SPDX-License-Identifier: GPL-2.0-only
import java.io.IOException;
import org.opencv.core.Core;
import org.opencv.core.CvType;
import org.opencv.core.Mat;
import org.opencv.core.Scalar;

/** OpenCV leaves each frame of 6 MB to finalize(). */
final class Frames {
    private Frames() {
    }

    public static void main(String[] args) throws IOException {
        System.loadLibrary(Core.NATIVE_LIBRARY_NAME);
        Meter.loop(200, 4, i -> Core.mean(new Mat(1080, 1920, CvType.CV_8UC3, Scalar.all(i))));
    }
}
