#if UNITY_5_3_OR_NEWER
using UnityEngine;

namespace Sightline
{
    internal static class UnityStartup
    {
        // Unity would stop calling Update in an unfocused window, and a connection that isn't called is lost.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.BeforeSceneLoad)]
        internal static void KeepRunningWithoutFocus() => Application.runInBackground = true;
    }
}
#endif
