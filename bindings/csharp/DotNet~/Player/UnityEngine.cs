using System;
using System.Collections.Generic;

// Stand-ins for the few parts of Unity that the package and its sample use.
namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public struct Quaternion
    {
        public float x, y, z, w;

        public Quaternion(float x, float y, float z, float w) => (this.x, this.y, this.z, this.w) = (x, y, z, w);
    }

    public struct Matrix4x4
    {
        public float m00, m10, m20, m30, m01, m11, m21, m31, m02, m12, m22, m32, m03, m13, m23, m33;
    }

    public static class Mathf
    {
        public static int Min(int one, int other) => Math.Min(one, other);

        public static float Sin(float angle) => MathF.Sin(angle);

        public static float Cos(float angle) => MathF.Cos(angle);
    }

    public static class Time
    {
        public static float timeScale;
        public static double realtimeSinceStartupAsDouble;
    }

    public static class Application
    {
        public static bool runInBackground;
    }

    public enum RuntimeInitializeLoadType { BeforeSceneLoad }

    [AttributeUsage(AttributeTargets.Method)]
    public class RuntimeInitializeOnLoadMethodAttribute : Attribute
    {
        public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType loadType) { }
    }

    public enum PrimitiveType { Capsule }

    public class Transform
    {
        public Vector3 position;
        public Quaternion rotation;

        public void SetPositionAndRotation(Vector3 to, Quaternion facing) => (position, rotation) = (to, facing);
    }

    public class GameObject
    {
        internal static readonly List<GameObject> Scene = new();

        public readonly Transform transform = new();

        public static GameObject CreatePrimitive(PrimitiveType type)
        {
            Scene.Add(new GameObject());
            return Scene[^1];
        }
    }

    public class Mesh { }

    public class Material { }

    public struct RenderParams
    {
        public Material material;

        public RenderParams(Material mat) => material = mat;
    }

    public static class Graphics
    {
        internal static readonly List<(Material Material, Matrix4x4 Matrix)> Drawn = new();

        public static void RenderMeshInstanced(
            in RenderParams rparams, Mesh mesh, int submeshIndex, List<Matrix4x4> instanceData, int count, int start)
        {
            foreach (var matrix in instanceData.GetRange(start, count)) Drawn.Add((rparams.material, matrix));
        }
    }

    public class MonoBehaviour
    {
        public static void Destroy(GameObject model) => GameObject.Scene.Remove(model);
    }
}
