#if UNITY_5_3_OR_NEWER
using UnityEngine;

namespace Sightline
{
    internal static class UnityStartup
    {
        // Unity would stop calling Update in an unfocused window, and a connection that isn't called is lost.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.BeforeSceneLoad)]
        internal static void KeepRunningWithoutFocus() => Application.runInBackground = true;

#if UNITY_ANDROID && !UNITY_EDITOR
        // Android verifies certificates in Java.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.BeforeSceneLoad)]
        internal static unsafe void TrustAndroidsAuthorities()
        {
            // Older versions of Unity lack it. A connection that needs those authorities is then refused, with the cause.
            if (!(typeof(AndroidJNI).GetMethod("GetJavaVM")?.Invoke(null, null) is System.IntPtr javaVm)) return;
            using var player = new AndroidJavaClass("com.unity3d.player.UnityPlayer");
            using var activity = player.GetStatic<AndroidJavaObject>("currentActivity");
            using var context = activity.Call<AndroidJavaObject>("getApplicationContext");
            Native.sightline_android_init((void*)javaVm, (void*)context.GetRawObject()).Check();
        }
#endif
    }
}
#endif
