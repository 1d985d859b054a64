using System.Collections.Generic;
using Sightline;
using UnityEngine;

// Draws everyone else as instances of one mesh, with no GameObject.
public class CrowdFigures : MonoBehaviour
{
    public CrowdClient player;
    public Mesh mesh;
    public Material[] teams; // One for each look, with GPU instancing on.

    const int PerCall = 511; // As many instances as Unity promises to draw at once.
    readonly FigureArrays figures = new();
    readonly List<Matrix4x4> matrices = new();

    void LateUpdate()
    {
        player.Client.DrawFigures(figures);
        for (var team = 0; team < teams.Length; team++)
        {
            matrices.Clear();
            for (var i = 0; i < figures.Count; i++)
            {
                if (figures.Looks[i] == team) matrices.Add(figures.GetMatrix(i));
            }
            for (var first = 0; first < matrices.Count; first += PerCall)
            {
                var count = Mathf.Min(PerCall, matrices.Count - first);
                Graphics.RenderMeshInstanced(new RenderParams(teams[team]), mesh, 0, matrices, count, first);
            }
        }
    }
}
